package io.pgstream.udfs.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.Numerics;
import io.pgstream.udfs.value.Floats;
import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.NestedText;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.Times;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Values from text: Postgres's own, which is trusted, and that of a cast, which can be anything.
 */
final class Input {
  private static final Pattern BOUNDS = Pattern.compile("\\G\\[(-?\\d+):-?\\d+]");
  private static final Pattern PADDED = Pattern.compile("(?s)\\s*+((?:.*\\S)?)\\s*");
  private static final Pattern SPECIAL = Pattern.compile("(?i)([+-]?)inf(?:inity)?|nan");
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?");
  private static final Pattern HEX_FLOAT =
      Pattern.compile(
          "(?i)[+-]?0x(?:\\p{XDigit}++\\.?\\p{XDigit}*+|\\.\\p{XDigit}++)(p[+-]?\\d++)?");
  private static final Pattern WITH_RADIX =
      Pattern.compile("(?i)([+-]?)0(x(?:_?\\p{XDigit})++|o(?:_?[0-7])++|b(?:_?[01])++)");
  private static final Pattern GROUPING = Pattern.compile("(?<=\\d)_(?=\\d)");
  private static final Pattern UUID_TEXT = Pattern.compile("(\\p{XDigit}{4}-?){7}\\p{XDigit}{4}");
  private static final int MAX_DIGITS = 150_000;

  private Input() {}

  static @Nullable Object column(PgType type, Row row, int index) {
    if (row.isAbsent(index)) {
      throw new InvalidValueException(
          "the log lacks a value that it reads, since the replica identity is not FULL");
    }
    MemoryLimit.require(row.isNull(index) ? 0 : row.end(index) - row.start(index));
    String text = row.text(index);
    return text == null ? null : trusted(type, text);
  }

  private static Object trusted(PgType type, String text) {
    if (type instanceof PgType.Array array) {
      return array(array, text);
    } else if (type instanceof PgType.Composite composite) {
      List<@Nullable String> fields = new ArrayList<>();
      for (byte[] field : nested(text).composite(composite.fields().size())) {
        fields.add(field == null ? null : new String(field, UTF_8));
      }
      return Row.of(fields);
    }
    return switch (type.oid()) {
      case Oids.BOOL -> text.equals("t");
      case Oids.INT2, Oids.INT4, Oids.INT8 -> Long.valueOf(text);
      case Oids.FLOAT4, Oids.FLOAT8 -> Floats.parse(type.oid(), text);
      case Oids.NUMERIC ->
          text.charAt(text.length() - 1) > '9'
              ? (Object) Double.valueOf(text)
              : new BigDecimal(text);
      case Oids.DATE -> Times.parseDate(text);
      case Oids.TIME -> Times.parseClock(text, 0);
      case Oids.TIMESTAMP, Oids.TIMESTAMPTZ -> Times.parseTimestamp(text);
      case Oids.INTERVAL -> Interval.parse(text);
      case Oids.JSONB -> {
        MemoryLimit.requireRoomForEntries(text);
        yield Json.parse(text);
      }
      default -> text;
    };
  }

  private static NestedText nested(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return new NestedText(bytes, 0, bytes.length);
  }

  private static ArrayValue array(PgType.Array type, String text) {
    MemoryLimit.requireRoomForEntries(text);
    List<@Nullable Object> elements = new ArrayList<>();
    // For each depth, how many sub-arrays stand there in all.
    List<Integer> counts = new ArrayList<>();
    nested(text)
        .array(
            type.delimiter(),
            new NestedText.ArrayVisitor() {
              private int depth;

              @Override
              public void open() {
                if (depth == counts.size()) {
                  counts.add(0);
                }
                counts.set(depth, counts.get(depth) + 1);
                depth++;
              }

              @Override
              public void element(byte @Nullable [] element) {
                elements.add(
                    element == null ? null : trusted(type.element(), new String(element, UTF_8)));
              }

              @Override
              public void close() {
                depth--;
              }
            });
    counts.add(elements.size());
    List<ArrayValue.Dimension> dimensions = new ArrayList<>();
    Matcher bounds = BOUNDS.matcher(text);
    for (int i = 1; i < counts.size() && !elements.isEmpty(); i++) {
      dimensions.add(
          new ArrayValue.Dimension(
              bounds.find() ? Integer.parseInt(bounds.group(1)) : 1,
              counts.get(i) / counts.get(i - 1)));
    }
    return new ArrayValue(dimensions, elements);
  }

  static Object fromUser(PgType type, String text, int version) {
    return switch (type.oid()) {
      case Oids.BOOL -> bool(stripped(text).toLowerCase(Locale.ROOT));
      case Oids.INT2, Oids.INT4, Oids.INT8 ->
          NumberFunctions.fit(type.oid(), integer(stripped(text), version));
      case Oids.NUMERIC -> numeric(stripped(text), version);
      case Oids.FLOAT4, Oids.FLOAT8 -> real(type.oid(), stripped(text));
      case Oids.UUID ->
          uuid(
              text.startsWith("{") && text.endsWith("}")
                  ? text.substring(1, text.length() - 1)
                  : text);
      case Oids.JSONB -> Json.parse(MemoryLimit.checkedJson(text));
      default -> text;
    };
  }

  private static String stripped(String text) {
    Matcher padded = PADDED.matcher(text);
    if (!padded.matches() || padded.end(1) - padded.start(1) > MAX_DIGITS) {
      throw invalid("a number or a boolean");
    }
    return padded.group(1);
  }

  private static boolean bool(String word) {
    if (!word.isEmpty()
        && ("true".startsWith(word)
            || "yes".startsWith(word)
            || word.equals("on")
            || word.equals("1"))) {
      return true;
    } else if (!word.isEmpty()
        && ("false".startsWith(word) || "no".startsWith(word) || word.matches("off?|0"))) {
      return false;
    }
    throw invalid("type boolean");
  }

  /** From 16 on, Postgres takes 0x, 0o and 0b, and underscores between digits. */
  private static BigInteger integer(String text, int version) {
    Matcher radix = WITH_RADIX.matcher(text);
    if (version >= 16 && radix.matches()) {
      int base =
          List.of(16, 8, 2).get("xob".indexOf(Character.toLowerCase(radix.group(2).charAt(0))));
      return new BigInteger(radix.group(1) + radix.group(2).substring(1).replace("_", ""), base);
    }
    String digits = version >= 16 ? GROUPING.matcher(text).replaceAll("") : text;
    if (!digits.matches("[+-]?\\d+")) {
      throw invalid("an integer");
    }
    return new BigInteger(digits);
  }

  private static Number numeric(String text, int version) {
    if (SPECIAL.matcher(text).matches()) {
      return special(text);
    } else if (WITH_RADIX.matcher(text).matches()) {
      return Numerics.fit(new BigDecimal(integer(text, version)));
    }
    String digits =
        version >= 16
            ? GROUPING.matcher(text).replaceAll("")
            : text.replaceFirst("([eE])\\s+", "$1");
    try {
      if (DECIMAL.matcher(digits).matches()) {
        return Numerics.fit(new BigDecimal(digits));
      }
    } catch (NumberFormatException e) {
      throw new InvalidValueException("value overflows numeric format");
    }
    throw invalid("type numeric");
  }

  private static double special(String text) {
    return text.toLowerCase(Locale.ROOT).contains("nan")
        ? Double.NaN
        : text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
  }

  /** As C's strtod reads it. */
  private static double real(int type, String text) {
    Matcher hex = HEX_FLOAT.matcher(text);
    if (SPECIAL.matcher(text).matches() || text.matches("(?i)[+-]?nan(\\(\\w*\\))?")) {
      return special(text);
    } else if (hex.matches()) {
      return Floats.fit(
          type,
          Floats.parse(type, hex.group(1) == null ? text + "p0" : text),
          false,
          text.matches("(?i)[+-]?0x[0.]*(p.*)?"));
    } else if (!DECIMAL.matcher(text).matches()) {
      throw invalid("a float");
    }
    return Floats.fit(type, Floats.parse(type, text), false, text.matches("[+-]?[0.]*([eE].*)?"));
  }

  private static String uuid(String text) {
    if (!UUID_TEXT.matcher(text).matches()) {
      throw invalid("type uuid");
    }
    String hex = text.replace("-", "");
    return new UUID(
            HexFormat.fromHexDigitsToLong(hex, 0, 16), HexFormat.fromHexDigitsToLong(hex, 16, 32))
        .toString();
  }

  private static InvalidValueException invalid(String what) {
    return new InvalidValueException("invalid input syntax for " + what);
  }
}
