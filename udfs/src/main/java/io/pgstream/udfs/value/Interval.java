package io.pgstream.udfs.value;

import java.math.BigInteger;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import org.apache.flink.annotation.Internal;

/** An interval, and its text in the style named {@code postgres}. */
@Internal
public record Interval(int months, int days, long micros) {
  private static final Interval INFINITY =
      new Interval(Integer.MAX_VALUE, Integer.MAX_VALUE, Long.MAX_VALUE);
  private static final Interval MINUS_INFINITY =
      new Interval(Integer.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE);

  /** Postgres has these from version 17. */
  public static Interval infinite(int sign) {
    return sign > 0 ? INFINITY : MINUS_INFINITY;
  }

  /** The sign if this is infinite, else 0. */
  public int infinity() {
    return equals(INFINITY) ? 1 : equals(MINUS_INFINITY) ? -1 : 0;
  }

  public static Interval parse(String text) {
    if (text.endsWith("infinity")) {
      return infinite(text.startsWith("-") ? -1 : 1);
    }
    int months = 0;
    int days = 0;
    long micros = 0;
    Iterator<String> words = List.of(text.split(" ", -1)).iterator();
    while (words.hasNext()) {
      String word = words.next();
      if (word.contains(":")) {
        micros = word.startsWith("-") ? -Times.parseClock(word, 1) : Times.parseClock(word, 0);
      } else {
        switch (words.next().charAt(0)) {
          case 'y' -> months += 12 * Integer.parseInt(word);
          case 'm' -> months += Integer.parseInt(word);
          default -> days = Integer.parseInt(word);
        }
      }
    }
    return new Interval(months, days, micros);
  }

  /** What intervals are compared by: microseconds, with 30 days to a month. */
  public BigInteger span() {
    return BigInteger.valueOf(30L * months + days)
        .multiply(BigInteger.valueOf(Times.DAY))
        .add(BigInteger.valueOf(micros));
  }

  public String text() {
    if (infinity() != 0) {
      return infinity() > 0 ? "infinity" : "-infinity";
    }
    StringJoiner text = new StringJoiner(" ");
    int[] counts = {months / 12, months % 12, days};
    List<String> units = List.of(" year", " mon", " day");
    // A part after a negative one shows its sign.
    String plus = "";
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] != 0) {
        text.add(
            (counts[i] > 0 ? plus : "") + counts[i] + units.get(i) + (counts[i] == 1 ? "" : "s"));
        plus = counts[i] < 0 ? "+" : "";
      }
    }
    if (micros != 0 || text.length() == 0) {
      text.add((micros < 0 ? "-" : plus) + Times.clockText(micros));
    }
    return text.toString();
  }
}
