package io.pgstream.udfs.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.math.BigDecimal;
import java.util.Iterator;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Writes a value as {@code to_jsonb} does in a UTC session, but with {@code Z} for {@code +00:00}.
 * It expects the text of a session with the ISO date style and the time zone UTC.
 */
@Internal
public final class ToJson {
  private static final byte[] TRUE = {'t', 'r', 'u', 'e'};
  private static final byte[] FALSE = {'f', 'a', 'l', 's', 'e'};

  private ToJson() {}

  public static void write(PgType type, Row row, int column, JsonBuffer out) {
    if (row.isNull(column)) {
      out.nothing();
    } else {
      write(type, row.bytes(), row.start(column), row.end(column), out);
    }
  }

  public static void write(PgType type, byte @Nullable [] text, JsonBuffer out) {
    if (text == null) {
      out.nothing();
    } else {
      write(type, text, 0, text.length, out);
    }
  }

  private static void write(PgType type, byte[] text, int from, int to, JsonBuffer out) {
    if (type instanceof PgType.Scalar scalar) {
      scalar(scalar.oid(), text, from, to, out);
      return;
    } else if (type instanceof PgType.AsJson) {
      out.compact(text, from, to);
      return;
    }
    int mark = out.size();
    try {
      nested(type, text, from, to, out);
    } catch (InvalidValueException e) {
      // The type was altered with no event trigger to say so. Its text still holds the value.
      out.truncate(mark);
      out.string(text, from, to);
    }
  }

  private static void scalar(int oid, byte[] text, int from, int to, JsonBuffer out) {
    switch (oid) {
      case Oids.INT2, Oids.INT4, Oids.INT8 -> out.raw(text, from, to);
      case Oids.BOOL -> out.raw(from < to && text[from] == 't' ? TRUE : FALSE);
      case Oids.NUMERIC, Oids.FLOAT4, Oids.FLOAT8 -> number(text, from, to, out);
      case Oids.TIMESTAMP, Oids.TIMESTAMPTZ -> timestamp(text, from, to, out);
      case Oids.JSONB -> out.compact(text, from, to);
      case Oids.JSON -> json(text, from, to, out);
      default -> out.string(text, from, to);
    }
  }

  private static void number(byte[] text, int from, int to, JsonBuffer out) {
    if (from == to || text[to - 1] > '9') {
      out.string(text, from, to); // NaN and the infinities
    } else if (indexOf('e', text, from, to) < to
        || (to - from == 2 && text[to - 1] == '0' && text[from] == '-')) {
      // jsonb holds a float as a numeric, which has no exponent and no negative zero.
      out.raw(new BigDecimal(new String(text, from, to - from, ISO_8859_1)).toPlainString());
    } else {
      out.raw(text, from, to);
    }
  }

  /** From {@code 2024-12-12 10:30:00+00}, perhaps with {@code BC} after it, or an infinity. */
  private static void timestamp(byte[] text, int from, int to, JsonBuffer out) {
    int space = indexOf(' ', text, from, to);
    if (space == to) {
      out.string(text, from, to);
      return;
    }
    int zone = indexOf('+', text, space, to);
    out.raw('"').raw(text, from, space).raw('T').raw(text, space + 1, zone);
    if (zone < to) {
      out.raw('Z').raw(text, Math.min(zone + 3, to), to);
    }
    out.raw('"');
  }

  private static void json(byte[] text, int from, int to, JsonBuffer out) {
    try {
      out.value(Json.parse(new String(text, from, to - from, UTF_8)));
    } catch (InvalidValueException e) {
      // Valid json that jsonb cannot hold, such as an escaped zero byte.
      out.compact(text, from, to);
    }
  }

  private static void nested(PgType type, byte[] text, int from, int to, JsonBuffer out) {
    NestedText nested = new NestedText(text, from, to);
    if (type instanceof PgType.Array array) {
      nested.array(array.delimiter(), new Elements(array.element(), out));
    } else if (type instanceof PgType.Composite composite) {
      Iterator<byte @Nullable []> values = nested.composite(composite.fields().size()).iterator();
      out.raw('{');
      for (PgType.Field field : composite.fields()) {
        write(field.type(), values.next(), out.field(field.name()));
      }
      out.raw('}');
    } else if (type instanceof PgType.Hstore) {
      out.raw('{');
      for (NestedText.Pair pair : nested.hstore()) {
        out.next().string(pair.key(), 0, pair.key().length).raw(':');
        write(new PgType.Scalar(Oids.TEXT), pair.value(), out);
      }
      out.raw('}');
    } else if (type instanceof PgType.Vector vector) {
      out.raw('[');
      int start = from;
      while (start < to) {
        int space = indexOf(' ', text, start, to);
        write(vector.element(), text, start, space, out.next());
        start = space + 1;
      }
      out.raw(']');
    } else {
      out.string(text, from, to);
    }
  }

  private static int indexOf(char wanted, byte[] text, int from, int to) {
    int i = from;
    while (i < to && text[i] != wanted) {
      i++;
    }
    return i;
  }

  private record Elements(PgType type, JsonBuffer out, int start)
      implements NestedText.ArrayVisitor {
    Elements(PgType type, JsonBuffer out) {
      this(type, out, out.size());
    }

    @Override
    public void open() {
      (out.size() == start ? out : out.next()).raw('[');
    }

    @Override
    public void element(byte @Nullable [] text) {
      write(type, text, out.next());
    }

    @Override
    public void close() {
      out.raw(']');
    }
  }
}
