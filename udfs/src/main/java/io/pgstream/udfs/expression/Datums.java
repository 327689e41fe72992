package io.pgstream.udfs.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads a constant from the bytes that a little-endian server has for it. They are its format on
 * disk, which pg_upgrade keeps the same in every version.
 */
final class Datums {
  private static final int HEADER = 4;

  private Datums() {}

  static Object decode(PgType type, byte[] datum) {
    return type.oid() == Oids.UNKNOWN
        ? new String(datum, 0, datum.length - 1, UTF_8)
        : read(type, ByteBuffer.wrap(datum).order(ByteOrder.LITTLE_ENDIAN));
  }

  private static Object read(PgType type, ByteBuffer in) {
    if (type instanceof PgType.Array array) {
      return array(array.element(), varlena(in));
    } else if (type instanceof PgType.Enumeration enumeration) {
      int index = enumeration.labelOids().indexOf(align(in, 4).getInt());
      if (index < 0) {
        throw new InvalidValueException("an enum in the expression has been replaced");
      }
      return enumeration.labels().get(index);
    }
    return switch (type.oid()) {
      case Oids.BOOL -> in.get() != 0;
      case Oids.INT2 -> (long) in.getShort();
      case Oids.INT4 -> (long) in.getInt();
      case Oids.INT8, Oids.TIME, Oids.TIMESTAMP, Oids.TIMESTAMPTZ -> in.getLong();
      case Oids.FLOAT4 -> (double) in.getFloat();
      case Oids.FLOAT8 -> in.getDouble();
      case Oids.DATE -> date(in.getInt());
      case Oids.INTERVAL -> interval(in.getLong(), in.getInt(), in.getInt());
      case Oids.UUID ->
          new UUID(Long.reverseBytes(in.getLong()), Long.reverseBytes(in.getLong())).toString();
      case Oids.NUMERIC -> numeric(varlena(in));
      case Oids.JSONB -> jsonb(varlena(in));
      default -> UTF_8.decode(varlena(in)).toString();
    };
  }

  private static long date(int days) {
    return days == Integer.MAX_VALUE
        ? Long.MAX_VALUE
        : days == Integer.MIN_VALUE ? Long.MIN_VALUE : days;
  }

  private static Interval interval(long micros, int days, int months) {
    return new Interval(months, days, micros);
  }

  private static ByteBuffer align(ByteBuffer in, int to) {
    return in.position(Math.min(in.limit(), (in.position() + to - 1) / to * to));
  }

  /** Steps over a value of varying length, and returns it placed after its header. */
  private static ByteBuffer varlena(ByteBuffer in) {
    int start = align(in, 4).position();
    int length = in.getInt() >>> 2;
    in.position(start + length);
    return in.slice(start, length).order(ByteOrder.LITTLE_ENDIAN).position(HEADER);
  }

  private static ArrayValue array(PgType element, ByteBuffer in) {
    int rank = in.getInt();
    boolean hasNulls = in.getInt() != 0;
    in.getInt(); // The element's type.
    List<ArrayValue.Dimension> dimensions = new ArrayList<>();
    int count = rank == 0 ? 0 : 1;
    for (int i = 0; i < rank; i++) {
      int length = in.getInt();
      dimensions.add(new ArrayValue.Dimension(in.getInt(in.position() + 4 * (rank - 1)), length));
      count *= length;
    }
    int bitmap = in.position() + 4 * rank;
    align(in.position(bitmap + (hasNulls ? (count + 7) / 8 : 0)), 8);
    List<@Nullable Object> elements = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      elements.add(
          hasNulls && (in.get(bitmap + i / 8) >> (i % 8) & 1) == 0 ? null : read(element, in));
    }
    return new ArrayValue(dimensions, elements);
  }

  /** A header in a short or a long form, then digits in base 10,000. */
  private static Number numeric(ByteBuffer in) {
    int header = Short.toUnsignedInt(in.getShort());
    if (header >= 0xc000) {
      return header == 0xc000
          ? Double.NaN
          : header == 0xd000 ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
    }
    boolean isShort = header >= 0x8000;
    boolean negative = (header & (isShort ? 0x2000 : 0x4000)) != 0;
    int scale = isShort ? (header >> 7) & 0x3f : header & 0x3fff;
    int weight = isShort ? (header << 25) >> 25 : in.getShort();
    BigInteger digits = BigInteger.ZERO;
    for (; in.hasRemaining(); weight--) {
      digits = digits.multiply(BigInteger.valueOf(10_000)).add(BigInteger.valueOf(in.getShort()));
    }
    return new BigDecimal(negative ? digits.negate() : digits, -4 * (weight + 1))
        .setScale(scale, RoundingMode.UNNECESSARY);
  }

  /** A count with flags, an entry for each key and then each value, and then their data. */
  private static Json jsonb(ByteBuffer in) {
    int header = align(in, 4).getInt();
    boolean isObject = (header & 0x2000_0000) != 0;
    int count = header & 0x0fff_ffff;
    int entries = in.position();
    int data = entries + 4 * (isObject ? 2 * count : count);
    List<Json> children = new ArrayList<>();
    for (int at = entries, start = data; at < data; at += 4) {
      int entry = in.getInt(at);
      // The top bit says that the entry has its end's offset and not its length.
      int end = (entry < 0 ? data : start) + (entry & 0x0fff_ffff);
      ByteBuffer child = in.duplicate().order(ByteOrder.LITTLE_ENDIAN).limit(end).position(start);
      children.add(
          switch ((entry >> 28) & 7) {
            case 0 -> new Json.Str(UTF_8.decode(child).toString());
            case 1 -> new Json.Num((BigDecimal) numeric(varlena(child)));
            case 2 -> new Json.Bool(false);
            case 3 -> new Json.Bool(true);
            case 4 -> Json.Null.VALUE;
            default -> jsonb(child);
          });
      start = end;
    }
    if (!isObject) {
      return (header & 0x1000_0000) != 0 ? children.get(0) : new Json.Arr(children);
    }
    Json.Obj object = new Json.Obj();
    for (int i = 0; i < count; i++) {
      object.fields().put(children.get(i).text(), children.get(count + i));
    }
    return object;
  }
}
