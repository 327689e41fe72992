package io.pgstream.udfs.functions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Floats;
import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Times;
import io.pgstream.udfs.value.ToJson;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.Map;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** Writes a Flink SQL value as the job writes a column of the like type in Postgres. */
final class SqlValues {
  private SqlValues() {}

  static JsonBuffer write(@Nullable Object value, JsonBuffer out) {
    if (value == null) {
      return out.nothing();
    } else if (value instanceof Row row) {
      out.raw('{');
      requireNonNull(row.getFieldNames(true))
          .forEach(name -> write(row.getField(name), out.field(name)));
      return out.raw('}');
    } else if (value instanceof Map<?, ?> map) {
      out.raw('{');
      map.forEach((key, item) -> write(item, out.field(String.valueOf(key))));
      return out.raw('}');
    } else if (value instanceof byte[] bytes) {
      return out.string("\\x" + HexFormat.of().formatHex(bytes));
    } else if (value.getClass().isArray()) {
      out.raw('[');
      for (int i = 0; i < Array.getLength(value); i++) {
        write(Array.get(value, i), out.next());
      }
      return out.raw(']');
    }
    return scalar(value, out);
  }

  private static JsonBuffer scalar(Object value, JsonBuffer out) {
    if (value instanceof BigDecimal number) {
      return out.raw(number.toPlainString());
    } else if (value instanceof Float || value instanceof Double) {
      int type = value instanceof Float ? Oids.FLOAT4 : Oids.FLOAT8;
      return asColumn(type, Floats.text(type, ((Number) value).doubleValue()), out);
    } else if (value instanceof Number || value instanceof Boolean) {
      return out.raw(value.toString());
    } else if (value instanceof LocalDate date) {
      return out.string(Times.dateText(Times.days(date)));
    } else if (value instanceof LocalTime time) {
      return out.string(Times.clockText(time.toNanoOfDay() / 1000));
    } else if (value instanceof LocalDateTime time) {
      return asColumn(Oids.TIMESTAMP, Times.timestampText(micros(time), ""), out);
    } else if (value instanceof Instant time) {
      return asColumn(
          Oids.TIMESTAMPTZ,
          Times.timestampText(micros(LocalDateTime.ofInstant(time, ZoneOffset.UTC)), "+00"),
          out);
    } else if (value instanceof Duration span) {
      return out.string(
          new Interval(0, (int) span.toDays(), span.minusDays(span.toDays()).toNanos() / 1000)
              .text());
    } else if (value instanceof java.time.Period span) {
      return out.string(new Interval((int) span.toTotalMonths(), 0, 0).text());
    }
    return out.string(value.toString());
  }

  private static long micros(LocalDateTime time) {
    return Times.days(time.toLocalDate()) * Times.DAY + time.toLocalTime().toNanoOfDay() / 1000;
  }

  private static JsonBuffer asColumn(int type, String text, JsonBuffer out) {
    ToJson.write(new PgType.Scalar(type), text.getBytes(UTF_8), out);
    return out;
  }
}
