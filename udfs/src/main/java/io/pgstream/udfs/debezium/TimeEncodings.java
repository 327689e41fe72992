package io.pgstream.udfs.debezium;

import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.Times;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/**
 * Dates, times and intervals, by {@code time.precision.mode} and {@code interval.handling.mode}.
 */
final class TimeEncodings {
  private static final String TIME = "io.debezium.time.";
  private static final String CONNECT = "org.apache.kafka.connect.data.";
  private static final long MICROS_FROM_1970 = Times.DAYS_FROM_1970 * Times.DAY;
  private static final long AVERAGE_MONTH = 2_629_800 * Times.SECOND;

  /** What Debezium documents for the infinities, in milliseconds. */
  private static final long LAST_MILLI = 9_223_372_036_825_200_000L;

  private static final long FIRST_MILLI = -9_223_372_036_832_400_000L;
  private static final DateTimeFormatter ZONED =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT);

  private TimeEncodings() {}

  static Encoding of(String type, int precision, DebeziumOptions options) {
    String mode = options.get("time.precision.mode");
    boolean connect = mode.equals("connect");
    boolean iso = mode.equals("isostring");
    boolean coarse = precision >= 0 && precision <= 3;
    return switch (type) {
      case "date" ->
          iso
              ? string("IsoDate", text -> Times.calendar(finite(Times.parseDate(text))) + "Z")
              : number(
                  "int32",
                  connect ? CONNECT + "Date" : TIME + "Date",
                  text -> finite(Times.parseDate(text)) + Times.DAYS_FROM_1970);
      case "time" -> {
        if (iso) {
          yield string("IsoTime", text -> Times.clockText(Times.parseClock(text, 0)) + "Z");
        }
        yield connect || (coarse && mode.equals("adaptive"))
            ? number(
                "int32",
                connect ? CONNECT + "Time" : TIME + "Time",
                text -> Times.parseClock(text, 0) / 1000)
            : number("int64", TIME + "MicroTime", text -> Times.parseClock(text, 0));
      }
      case "timestamp" -> {
        if (iso) {
          yield string(
              "IsoTimestamp",
              text ->
                  DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
                          local(finite(Times.parseTimestamp(text))))
                      + "Z");
        }
        yield connect || coarse
            ? number(
                "int64",
                connect ? CONNECT + "Timestamp" : TIME + "Timestamp",
                text -> millis(Times.parseTimestamp(text)))
            : number("int64", TIME + "MicroTimestamp", text -> micros(Times.parseTimestamp(text)));
      }
      case "timestamptz" -> string("ZonedTimestamp", TimeEncodings::zoned);
      case "timetz" -> string("ZonedTime", TimeEncodings::inUtc);
      default ->
          options.get("interval.handling.mode").equals("string")
              ? string("Interval", text -> iso(interval(text)))
              : number("int64", TIME + "MicroDuration", text -> micros(interval(text)));
    };
  }

  private static Encoding string(String name, UnaryOperator<String> format) {
    return Encoding.of(
        ConnectSchema.of("string").named(TIME + name, 1),
        text -> ConnectValue.of(format.apply(text)));
  }

  private static Encoding number(String type, String name, ToLongFunction<String> value) {
    return Encoding.of(
        ConnectSchema.of(type).named(name, 1), text -> ConnectValue.of(value.applyAsLong(text)));
  }

  /** In the years 1 to 9999, Postgres's text needs only other punctuation and all six decimals. */
  private static String zoned(String text) {
    if (text.endsWith("+00") && text.charAt(4) == '-') {
      String clock = text.substring(11, text.length() - 3);
      return text.substring(0, 10) + 'T' + clock + "00:00:00.000000Z".substring(clock.length());
    }
    return text.endsWith("infinity") ? text : ZONED.format(local(Times.parseTimestamp(text)));
  }

  private static long finite(long time) {
    if (Times.isInfinite(time)) {
      throw Encoding.doesNotFit();
    }
    return time;
  }

  private static LocalDateTime local(long timestamp) {
    return Times.calendar(Math.floorDiv(timestamp, Times.DAY))
        .atTime(LocalTime.ofNanoOfDay(Math.floorMod(timestamp, Times.DAY) * 1000));
  }

  private static long millis(long timestamp) {
    if (Times.isInfinite(timestamp)) {
      return timestamp > 0 ? LAST_MILLI : FIRST_MILLI;
    }
    return Math.floorDiv(timestamp, 1000) + MICROS_FROM_1970 / 1000;
  }

  private static long micros(long timestamp) {
    if (!Times.isInfinite(timestamp) && timestamp > Long.MAX_VALUE - MICROS_FROM_1970) {
      throw Encoding.doesNotFit();
    }
    return Times.isInfinite(timestamp) ? timestamp : timestamp + MICROS_FROM_1970;
  }

  private static String inUtc(String text) {
    long offset =
        ZoneOffset.of(text.substring(Math.max(text.indexOf('+'), text.indexOf('-'))))
                .getTotalSeconds()
            * Times.SECOND;
    long clock = Times.parseClock(text, 0);
    return Times.clockText(offset == 0 ? clock : Math.floorMod(clock - offset, Times.DAY)) + "Z";
  }

  private static Interval interval(String text) {
    Interval interval = Interval.parse(text);
    if (interval.infinity() != 0) {
      throw Encoding.doesNotFit();
    }
    return interval;
  }

  private static long micros(Interval interval) {
    try {
      return Math.addExact(
          Math.addExact(
              Math.multiplyExact(interval.months(), AVERAGE_MONTH),
              Math.multiplyExact(interval.days(), Times.DAY)),
          interval.micros());
    } catch (ArithmeticException e) {
      throw Encoding.doesNotFit();
    }
  }

  private static String iso(Interval interval) {
    long micros = interval.micros();
    return String.format(
        Locale.ROOT,
        "P%dY%dM%dDT%dH%dM%sS",
        interval.months() / 12,
        interval.months() % 12,
        interval.days(),
        micros / Times.HOUR,
        micros / Times.MINUTE % 60,
        BigDecimal.valueOf(micros % Times.MINUTE, 6).stripTrailingZeros().toPlainString());
  }
}
