package io.pgstream.udfs.expression;

import static java.util.stream.Collectors.joining;

import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Floats;
import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.Times;
import java.math.BigDecimal;
import java.util.Set;
import java.util.StringJoiner;

/** A value's text form, as its type's output function writes it. */
final class Output {
  private static final String SPACE = " \t\n\r\f\u000b";
  private static final Set<Integer> STABLE =
      Set.of(Oids.DATE, Oids.TIMESTAMP, Oids.TIMESTAMPTZ, Oids.INTERVAL);

  private Output() {}

  /** Whether Postgres holds that the text depends on settings, and so does not fold it. */
  static boolean isStable(PgType type) {
    return !(type instanceof PgType.Scalar) || STABLE.contains(type.oid());
  }

  static String text(PgType type, Object value) {
    if (value instanceof String text) {
      return text;
    } else if (value instanceof Long whole) {
      return switch (type.oid()) {
        case Oids.DATE -> Times.dateText(whole);
        case Oids.TIME -> Times.clockText(whole);
        case Oids.TIMESTAMP -> Times.timestampText(whole, "");
        case Oids.TIMESTAMPTZ -> Times.timestampText(whole, "+00");
        default -> whole.toString();
      };
    } else if (value instanceof BigDecimal number) {
      return number.toPlainString();
    } else if (value instanceof Double real) {
      return Floats.text(type.oid(), real);
    } else if (value instanceof Boolean bool) {
      return bool ? "t" : "f";
    } else if (value instanceof Interval interval) {
      return interval.text();
    } else if (value instanceof Json json) {
      return jsonb(json);
    }
    return value instanceof ArrayValue array
        ? array((PgType.Array) type, array)
        : composite((Row) value);
  }

  static String jsonb(Json json) {
    return new JsonBuffer().value(json, ", ", ": ").toString();
  }

  private static String array(PgType.Array type, ArrayValue array) {
    String bounds =
        array.dimensions().stream().allMatch(dimension -> dimension.first() == 1)
            ? ""
            : array.dimensions().stream()
                .map(d -> "[" + d.first() + ":" + (d.first() + d.length() - 1) + "]")
                .collect(joining("", "", "="));
    return bounds
        + array.joined(
            element ->
                element == null ? "NULL" : element(text(type.element(), element), type.delimiter()),
            "{",
            String.valueOf(type.delimiter()),
            "}");
  }

  private static String element(String text, char delimiter) {
    return text.equalsIgnoreCase("null") || needsQuotes(text, "{}" + delimiter)
        ? '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"'
        : text;
  }

  private static String composite(Row row) {
    StringJoiner fields = new StringJoiner(",", "(", ")");
    for (int i = 0; i < row.size(); i++) {
      String text = row.text(i);
      fields.add(
          text == null
              ? ""
              : needsQuotes(text, "(),")
                  ? '"' + text.replace("\\", "\\\\").replace("\"", "\"\"") + '"'
                  : text);
    }
    return fields.toString();
  }

  private static boolean needsQuotes(String text, String punctuation) {
    return text.isEmpty()
        || text.chars()
            .anyMatch(
                c -> c == '"' || c == '\\' || SPACE.indexOf(c) >= 0 || punctuation.indexOf(c) >= 0);
  }
}
