package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.Json;
import java.util.HashMap;
import java.util.Map;

/**
 * What differs between servers.
 *
 * @param version Postgres's major version
 * @param rightOverflows whether {@code right(text, -2147483648)} is the whole text, as before 15.20
 * @param extractRoundsYears whether {@code extract} gives an interval's year 365 days, as in 14.1
 * @param lower what the expression's collation makes of each letter, as Postgres reported it
 */
record Dialect(
    int version,
    boolean rightOverflows,
    boolean extractRoundsYears,
    Map<Integer, Integer> lower,
    Map<Integer, Integer> upper) {
  static Dialect of(Json compiled) {
    return new Dialect(
        compiled.get("server").intValue(),
        compiled.get("right_overflows").equals(new Json.Bool(true)),
        compiled.get("extract_rounds_years").equals(new Json.Bool(true)),
        letters(compiled.get("lower")),
        letters(compiled.get("upper")));
  }

  private static Map<Integer, Integer> letters(Json pairs) {
    int[] points = pairs.isNull() ? new int[0] : pairs.text().codePoints().toArray();
    Map<Integer, Integer> letters = new HashMap<>();
    for (int i = 0; i + 1 < points.length; i += 2) {
      letters.put(points[i], points[i + 1]);
    }
    return letters;
  }

  static String map(String text, Map<Integer, Integer> letters) {
    StringBuilder mapped = new StringBuilder(text.length());
    text.codePoints().forEach(point -> mapped.appendCodePoint(letters.getOrDefault(point, point)));
    return mapped.toString();
  }
}
