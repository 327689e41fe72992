package io.pgstream.job.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.flink.annotation.Internal;

/** Finds the word that someone meant to type. */
@Internal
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
    return LevenshteinDistance.getDefaultInstance()
        .apply(from.toLowerCase(Locale.ROOT), to.toLowerCase(Locale.ROOT));
  }
}
