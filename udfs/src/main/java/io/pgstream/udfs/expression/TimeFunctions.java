package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Times;
import java.util.function.Supplier;

/** Arithmetic on dates, timestamps and intervals. In UTC, the two kinds of timestamp are alike. */
final class TimeFunctions {
  private TimeFunctions() {}

  static void register(Library library) {
    library.add("date_pli", a -> plusDays(a.integer(0), a.integer(1)));
    library.add("date_mii", a -> plusDays(a.integer(0), -a.integer(1)));
    library.add("date_mi", TimeFunctions::daysBetween);
    library.add(
        "(date|timestamp|timestamptz)_pl_interval", a -> plus(timestamp(a, 0), interval(a, 1)));
    library.add(
        "(date|timestamp|timestamptz)_mi_interval",
        a -> plus(timestamp(a, 0), negate(interval(a, 1))));
    library.add("timestamp(tz)?_mi", TimeFunctions::between);
    library.add("interval_pl", a -> plus(interval(a, 0), interval(a, 1)));
    library.add("interval_mi", a -> plus(interval(a, 0), negate(interval(a, 1))));
    library.add("interval_um", a -> negate(interval(a, 0)));
    library.add("timestamp|timestamptz", a -> timestamp(a, 0));
    library.add("timezone", a -> a.get(1));
    library.add(
        "date",
        a ->
            Times.isInfinite(a.integer(0)) ? a.integer(0) : Math.floorDiv(a.integer(0), Times.DAY));
    library.add(
        "time",
        a ->
            Times.isInfinite(a.integer(0))
                ? null
                : Long.valueOf(Math.floorMod(a.integer(0), Times.DAY)));
    library.add("isfinite", a -> !Times.isInfinite(a.integer(0)));
    library.add("date_trunc", a -> TimeFields.truncate(a.text(0), a.integer(1)));
    library.add("extract|date_part", TimeFields::extract);
    library.add(
        "to_char",
        a -> Times.isInfinite(a.integer(0)) ? null : TimeFields.format(a.integer(0), a.text(1)));
  }

  private static Interval interval(Arguments a, int index) {
    return (Interval) a.get(index);
  }

  static long timestamp(Arguments a, int index) {
    long value = a.integer(index);
    return a.type(index).oid() != Oids.DATE || Times.isInfinite(value)
        ? value
        : timestamp(value, 0);
  }

  static long timestamp(long days, long clock) {
    if (days < Times.FIRST_DAY || days >= Times.END / Times.DAY) {
      throw outOfRange("timestamp");
    }
    return days * Times.DAY + clock;
  }

  private static long plusDays(long date, long days) {
    if (!Times.isInfinite(date)
        && (date + days < Times.FIRST_DAY || date + days >= Times.END_DAY)) {
      throw outOfRange("date");
    }
    return Times.isInfinite(date) ? date : date + days;
  }

  private static long daysBetween(Arguments a) {
    if (Times.isInfinite(a.integer(0)) || Times.isInfinite(a.integer(1))) {
      throw new InvalidValueException("cannot subtract infinite dates");
    }
    return a.integer(0) - a.integer(1);
  }

  /** Months first, keeping within the month's days; then days; then time. */
  private static long plus(long timestamp, Interval interval) {
    if (interval.infinity() != 0) {
      if (infinity(timestamp) == -interval.infinity()) {
        throw outOfRange("timestamp");
      }
      return interval.infinity() > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
    } else if (Times.isInfinite(timestamp)) {
      return timestamp;
    }
    long days =
        Times.days(
            Times.calendar(Math.floorDiv(timestamp, Times.DAY)).plusMonths(interval.months()));
    timestamp(days, 0);
    days += interval.days();
    timestamp(days, 0);
    long clock = Math.floorMod(timestamp, Times.DAY) + interval.micros() % Times.DAY;
    return timestamp(
        days + interval.micros() / Times.DAY + Math.floorDiv(clock, Times.DAY),
        Math.floorMod(clock, Times.DAY));
  }

  static int infinity(long value) {
    return Times.isInfinite(value) ? Long.signum(value) : 0;
  }

  private static Interval between(Arguments a) {
    int sign = infinity(a.integer(0)) - infinity(a.integer(1));
    if (Times.isInfinite(a.integer(0)) || Times.isInfinite(a.integer(1))) {
      if (sign == 0 || a.dialect().version() < 17) {
        throw new InvalidValueException("cannot subtract infinite timestamps");
      }
      return Interval.infinite(sign);
    }
    // Before 16, Postgres lets a difference of over 292,000 years wrap around.
    long micros =
        a.dialect().version() < 16
            ? a.integer(0) - a.integer(1)
            : exactly(() -> Math.subtractExact(a.integer(0), a.integer(1)));
    return new Interval(0, (int) (micros / Times.DAY), micros % Times.DAY);
  }

  private static Interval plus(Interval left, Interval right) {
    if (left.infinity() * right.infinity() < 0) {
      throw outOfRange("interval");
    } else if (left.infinity() != 0 || right.infinity() != 0) {
      return left.infinity() != 0 ? left : right;
    }
    return exactly(
        () ->
            new Interval(
                Math.addExact(left.months(), right.months()),
                Math.addExact(left.days(), right.days()),
                Math.addExact(left.micros(), right.micros())));
  }

  private static Interval negate(Interval value) {
    return value.infinity() != 0
        ? Interval.infinite(-value.infinity())
        : exactly(
            () ->
                new Interval(
                    Math.negateExact(value.months()),
                    Math.negateExact(value.days()),
                    Math.negateExact(value.micros())));
  }

  private static <T> T exactly(Supplier<T> arithmetic) {
    try {
      return arithmetic.get();
    } catch (ArithmeticException e) {
      throw outOfRange("interval");
    }
  }

  private static InvalidValueException outOfRange(String type) {
    return new InvalidValueException(type + " out of range");
  }
}
