package io.pgstream.job.verify;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One key, as the table has it and as a consumer who folds the topic would. */
final class KeyHistory {
  final int fold;
  final String key;
  private int rows;
  private long expected;
  private @Nullable Finding doubt;
  private @Nullable Fact latest;
  private @Nullable Fact moved;

  KeyHistory(int fold, String key) {
    this.fold = fold;
    this.key = key;
  }

  void add(Fact fact) {
    switch (fact.kind()) {
      case IN_TABLE -> {
        rows++;
        expected = fact.digest();
      }
      case UNDELIVERABLE -> doubt = Finding.UNDELIVERABLE;
      case RECENT -> doubt = Finding.CHANGED;
      case MOVED -> moved = later(moved, fact);
      case IN_TOPIC, MOVED_IN, UNSURE, PARTIAL, DELETED ->
          latest = latest == null || fact.isAfter(latest) ? fact : latest;
    }
  }

  static Fact later(@Nullable Fact former, Fact fact) {
    return former == null || fact.millis() >= former.millis() ? fact : former;
  }

  Fact.Location latest() {
    return latest == null ? Fact.Location.NONE : latest.location();
  }

  /**
   * Empty if neither has the key. A tie between a record and a move or a TRUNCATE may be read
   * either way.
   *
   * @param ifSurplus what to say of a key that only the topic has
   */
  Optional<Finding> judge(@Nullable Fact truncated, Finding ifSurplus) {
    if (doubt != null || rows > 1) {
      return Optional.of(doubt != null ? doubt : Finding.SHARED);
    }
    Fact row = latest;
    int age =
        row == null || row.kind() == Fact.Kind.DELETED
            ? -1
            : Math.min(after(row, truncated), after(row, moved));
    if (row == null || age < 0) {
      // One statement can shift keys under a deferrable constraint, so that a row takes a key
      // before another leaves it.
      boolean wasShifted =
          row != null
              && row.kind() == Fact.Kind.MOVED_IN
              && row.digest() == expected
              && after(row, truncated) >= 0;
      return rows == 0
          ? Optional.empty()
          : Optional.of(wasShifted ? Finding.SAME : Finding.MISSING);
    } else if (rows == 0) {
      return age == 0
          ? Optional.empty()
          : Optional.of(row.kind() == Fact.Kind.UNSURE ? Finding.FOREIGN : ifSurplus);
    }
    return Optional.of(
        row.kind() == Fact.Kind.PARTIAL
            ? Finding.PARTIAL
            : row.digest() == expected ? Finding.SAME : Finding.STALE);
  }

  private static int after(Fact row, @Nullable Fact removal) {
    return removal == null ? 1 : row.compareInTime(removal);
  }
}
