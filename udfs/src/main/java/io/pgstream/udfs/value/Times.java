package io.pgstream.udfs.value;

import java.time.LocalDate;
import org.apache.flink.annotation.Internal;

/**
 * Dates as days since 2000, timestamps as microseconds since 2000 in UTC, and their ISO text. The
 * least and the greatest long are the infinities.
 */
@Internal
public final class Times {
  public static final long SECOND = 1_000_000;
  public static final long MINUTE = 60 * SECOND;
  public static final long HOUR = 60 * MINUTE;
  public static final long DAY = 24 * HOUR;
  public static final long DAYS_FROM_1970 = 10_957;

  /** 4714-11-24 BC, and the first date and the first timestamp that are too late. */
  public static final long FIRST_DAY = -2_451_545;

  public static final long END_DAY = 2_145_031_949;
  public static final long END = 9_223_371_331_200_000_000L;

  private Times() {}

  public static boolean isInfinite(long value) {
    return value == Long.MAX_VALUE || value == Long.MIN_VALUE;
  }

  public static LocalDate calendar(long days) {
    return LocalDate.ofEpochDay(days + DAYS_FROM_1970);
  }

  public static long days(LocalDate date) {
    return date.toEpochDay() - DAYS_FROM_1970;
  }

  public static long parseDate(String text) {
    if (text.endsWith("infinity")) {
      return text.startsWith("-") ? Long.MIN_VALUE : Long.MAX_VALUE;
    }
    int dash = text.indexOf('-');
    int year = Integer.parseInt(text, 0, dash, 10);
    return days(
        LocalDate.of(
            text.endsWith("BC") ? 1 - year : year,
            Integer.parseInt(text, dash + 1, dash + 3, 10),
            Integer.parseInt(text, dash + 4, dash + 6, 10)));
  }

  public static long parseTimestamp(String text) {
    long days = parseDate(text);
    return isInfinite(days) ? days : days * DAY + parseClock(text, text.indexOf(' ') + 1);
  }

  /** Reads {@code 10:30:00.5} at that place, with any number of hours, and ignores what follows. */
  public static long parseClock(String text, int from) {
    int colon = text.indexOf(':', from);
    long micros =
        Long.parseLong(text, from, colon, 10) * HOUR
            + Long.parseLong(text, colon + 1, colon + 3, 10) * MINUTE
            + Long.parseLong(text, colon + 4, colon + 6, 10) * SECOND;
    if (text.startsWith(".", colon + 6)) {
      long unit = SECOND;
      for (int i = colon + 7; i < text.length() && Character.isDigit(text.charAt(i)); i++) {
        unit /= 10;
        micros += unit * (text.charAt(i) - '0');
      }
    }
    return micros;
  }

  public static String dateText(long days) {
    return text(days, days, "");
  }

  public static String timestampText(long micros, String zone) {
    return text(
        micros, Math.floorDiv(micros, DAY), " " + clockText(Math.floorMod(micros, DAY)) + zone);
  }

  private static String text(long value, long days, String clock) {
    if (isInfinite(value)) {
      return value < 0 ? "-infinity" : "infinity";
    }
    LocalDate date = calendar(days);
    return padded(Math.abs(year(date)), 4)
        + '-'
        + padded(date.getMonthValue(), 2)
        + '-'
        + padded(date.getDayOfMonth(), 2)
        + clock
        + (date.getYear() > 0 ? "" : " BC");
  }

  /** There is no year 0: the year before 1 is -1. */
  public static int year(LocalDate date) {
    return date.getYear() > 0 ? date.getYear() : date.getYear() - 1;
  }

  /** Without a sign. */
  public static String clockText(long micros) {
    String fraction =
        micros % SECOND == 0
            ? ""
            : "." + padded(Math.abs(micros % SECOND), 6).replaceFirst("0+$", "");
    return padded(Math.abs(micros / HOUR), 2)
        + ':'
        + padded(Math.abs(micros / MINUTE % 60), 2)
        + ':'
        + padded(Math.abs(micros / SECOND % 60), 2)
        + fraction;
  }

  public static String padded(long number, int width) {
    String digits = Long.toString(number);
    return digits.length() >= width ? digits : "0".repeat(width - digits.length()) + digits;
  }
}
