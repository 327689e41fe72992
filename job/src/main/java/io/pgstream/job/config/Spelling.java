package io.pgstream.job.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the word that someone meant to type. */
public final class Spelling {
  private Spelling() {}

  public static Optional<String> nearest(String word, Collection<String> known, int mostEdits) {
    return known.stream()
        .filter(candidate -> edits(word, candidate) <= mostEdits)
        .min(
            Comparator.<String>comparingInt(candidate -> edits(word, candidate))
                .thenComparing(Comparator.naturalOrder()));
  }

  /** Levenshtein's distance, blind to letter case. */
  private static int edits(String from, String to) {
    int[] above = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int[] row = new int[to.length() + 1];
      row[0] = i + 1;
      for (int j = 0; j < to.length(); j++) {
        int change = from.regionMatches(true, i, to, j, 1) ? 0 : 1;
        row[j + 1] = Math.min(above[j] + change, Math.min(above[j + 1], row[j]) + 1);
      }
      above = row;
    }
    return above[to.length()];
  }
}
