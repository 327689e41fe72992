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
  private @Nullable KeyVersion latest;
  private @Nullable KeyVersion moved;

  KeyHistory(int fold, String key) {
    this.fold = fold;
    this.key = key;
  }

  void add(KeyVersion version) {
    switch (version.kind()) {
      case IN_TABLE -> {
        rows++;
        expected = version.digest();
      }
      case UNDELIVERABLE -> doubt = Finding.UNDELIVERABLE;
      case RECENT -> doubt = Finding.CHANGED;
      case MOVED -> moved = later(moved, version);
      case IN_TOPIC, MOVED_IN, UNSURE, ANOTHERS, PARTIAL, DELETED ->
          latest = latest == null || version.isAfter(latest) ? version : latest;
    }
  }

  /** Takes in other subscriptions' records of the key. Its own are among them, and win a tie. */
  void addShared(KeyHistory shared) {
    KeyVersion theirs = shared.latest;
    doubt = shared.doubt != null ? shared.doubt : doubt;
    latest = theirs == null || latest != null && latest.isAfter(theirs) ? latest : theirs;
  }

  static KeyVersion later(@Nullable KeyVersion former, KeyVersion version) {
    return former == null || version.millis() >= former.millis() ? version : former;
  }

  KeyVersion.Location latest() {
    return latest == null ? KeyVersion.Location.NONE : latest.location();
  }

  /**
   * Empty if neither has the key. A tie between a record and a move or a TRUNCATE may be read
   * either way.
   *
   * @param ifSurplus what to say of a key that only the topic has
   */
  Optional<Finding> judge(@Nullable KeyVersion truncated, Finding ifSurplus) {
    if (doubt != null || rows > 1) {
      return Optional.of(doubt != null ? doubt : Finding.SHARED);
    }
    KeyVersion row = latest;
    int age =
        row == null || row.kind() == KeyVersion.Kind.DELETED
            ? -1
            : Math.min(after(row, truncated), after(row, moved));
    if (row == null || age < 0) {
      // One statement can shift keys under a deferrable constraint, so that a row takes a key
      // before another leaves it.
      boolean wasShifted =
          row != null
              && row.kind() == KeyVersion.Kind.MOVED_IN
              && row.digest() == expected
              && after(row, truncated) >= 0;
      return rows == 0
          ? Optional.empty()
          : Optional.of(wasShifted ? Finding.SAME : Finding.MISSING);
    } else if (rows == 0) {
      return age == 0 || row.kind() == KeyVersion.Kind.ANOTHERS
          ? Optional.empty()
          : Optional.of(row.kind() == KeyVersion.Kind.UNSURE ? Finding.FOREIGN : ifSurplus);
    }
    return Optional.of(
        row.kind() == KeyVersion.Kind.PARTIAL
            ? Finding.PARTIAL
            : row.digest() == expected ? Finding.SAME : Finding.STALE);
  }

  private static int after(KeyVersion row, @Nullable KeyVersion removal) {
    return removal == null ? 1 : row.compareInTime(removal);
  }
}
