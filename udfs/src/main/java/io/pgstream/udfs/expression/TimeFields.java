package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Times;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parts of a date or a timestamp: {@code extract}, {@code date_trunc} and {@code to_char}. */
final class TimeFields {
  private static final Pattern TEMPLATE = Pattern.compile("YYYY|MM|DD|HH24|MI|SS|MS|US|\"");
  private static final long MICROS_FROM_1970 = Times.DAYS_FROM_1970 * Times.DAY;

  private TimeFields() {}

  static long truncate(String unit, long timestamp) {
    if (Times.isInfinite(timestamp)) {
      return timestamp;
    }
    String name = unit.toLowerCase(Locale.ROOT);
    LocalDate date = Times.calendar(Math.floorDiv(timestamp, Times.DAY));
    LocalDate first =
        switch (name) {
          case "year" -> date.withDayOfYear(1);
          case "quarter" -> date.with(IsoFields.DAY_OF_QUARTER, 1);
          case "month" -> date.withDayOfMonth(1);
          case "week" -> date.minusDays(date.getDayOfWeek().getValue() - 1L);
          default -> date;
        };
    long step =
        switch (name) {
          case "hour" -> Times.HOUR;
          case "minute" -> Times.MINUTE;
          case "second" -> Times.SECOND;
          default -> Times.DAY;
        };
    return TimeFunctions.timestamp(
        Times.days(first), Math.floorMod(timestamp, Times.DAY) / step * step);
  }

  /** {@code extract} gives numeric, and {@code date_part} double precision. */
  static @Nullable Object extract(Arguments a) {
    String unit = a.text(0).toLowerCase(Locale.ROOT);
    boolean exact = a.result().oid() == Oids.NUMERIC;
    if (a.get(1) instanceof Interval interval) {
      return ofInterval(unit, interval, exact, a.dialect());
    }
    boolean isDate = exact && a.type(1).oid() == Oids.DATE;
    long value = isDate ? a.integer(1) : TimeFunctions.timestamp(a, 1);
    if (Times.isInfinite(value)) {
      return unit.equals("year") || unit.equals("epoch")
          ? Double.valueOf(Long.signum(value) * Double.POSITIVE_INFINITY)
          : null;
    } else if (unit.equals("epoch")) {
      return isDate
          ? BigDecimal.valueOf((value + Times.DAYS_FROM_1970) * 86_400)
          : epoch(value, exact);
    }
    long clock = isDate ? 0 : Math.floorMod(value, Times.DAY);
    if (unit.equals("second")) {
      long whole = clock % Times.MINUTE / Times.SECOND;
      return exact
          ? BigDecimal.valueOf(clock % Times.MINUTE, 6)
          : (Object) (whole + (clock % Times.SECOND) / 1e6);
    }
    return integer(
        field(unit, Times.calendar(isDate ? value : Math.floorDiv(value, Times.DAY)), clock),
        exact);
  }

  private static Object integer(long value, boolean exact) {
    return exact ? BigDecimal.valueOf(value) : (Object) (double) value;
  }

  private static long field(String unit, LocalDate date, long clock) {
    return switch (unit) {
      case "year" -> Times.year(date);
      case "quarter" -> date.get(IsoFields.QUARTER_OF_YEAR);
      case "month" -> date.getMonthValue();
      case "week" -> date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
      case "day" -> date.getDayOfMonth();
      case "doy" -> date.getDayOfYear();
      case "dow" -> date.getDayOfWeek().getValue() % 7;
      case "isodow" -> date.getDayOfWeek().getValue();
      case "hour" -> clock / Times.HOUR;
      case "minute" -> clock / Times.MINUTE % 60;
      default -> throw new InvalidValueException("this version of pgstream cannot extract " + unit);
    };
  }

  /** In the last 30 years of its range, Postgres takes a route that loses digits. */
  private static Object epoch(long timestamp, boolean exact) {
    if (timestamp < Long.MAX_VALUE - MICROS_FROM_1970) {
      long micros = timestamp + MICROS_FROM_1970;
      return exact ? BigDecimal.valueOf(micros, 6) : (Object) (micros / 1e6);
    } else if (!exact) {
      return ((double) timestamp + (double) MICROS_FROM_1970) / 1e6;
    }
    BigDecimal micros = BigDecimal.valueOf(timestamp).add(BigDecimal.valueOf(MICROS_FROM_1970));
    return Decimals.round(
        Decimals.divide(micros, BigDecimal.valueOf(Times.SECOND)), 6, RoundingMode.HALF_UP);
  }

  /** A year counts as 365.25 days, and a month as 30. */
  private static Object ofInterval(String unit, Interval interval, boolean exact, Dialect dialect) {
    if (interval.infinity() != 0) {
      return interval.infinity() * Double.POSITIVE_INFINITY;
    } else if (unit.equals("day")) {
      return integer(interval.days(), exact);
    }
    long year = exact && dialect.extractRoundsYears() ? 31_536_000L : 31_557_600L;
    long years = year * (interval.months() / 12);
    long months = 2_592_000L * (interval.months() % 12);
    long days = 86_400L * interval.days();
    return exact
        ? BigDecimal.valueOf(interval.micros(), 6).add(BigDecimal.valueOf(years + months + days))
        : (Object) (interval.micros() / 1e6 + years + months + days);
  }

  static String format(long timestamp, String template) {
    LocalDate date = Times.calendar(Math.floorDiv(timestamp, Times.DAY));
    long clock = Math.floorMod(timestamp, Times.DAY);
    return TEMPLATE
        .matcher(template)
        .replaceAll(
            part ->
                switch (part.group()) {
                  case "YYYY" -> Times.padded(Math.abs(Times.year(date)), 4);
                  case "MM" -> Times.padded(date.getMonthValue(), 2);
                  case "DD" -> Times.padded(date.getDayOfMonth(), 2);
                  case "HH24" -> Times.padded(clock / Times.HOUR, 2);
                  case "MI" -> Times.padded(clock / Times.MINUTE % 60, 2);
                  case "SS" -> Times.padded(clock / Times.SECOND % 60, 2);
                  case "MS" -> Times.padded(clock % Times.SECOND / 1000, 3);
                  case "US" -> Times.padded(clock % Times.SECOND, 6);
                  default -> "";
                });
  }
}
