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
  private long movedAt = Long.MIN_VALUE;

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
      case MOVED -> movedAt = Math.max(movedAt, fact.millis());
      case IN_TOPIC, PARTIAL, DELETED -> {
        // A key has two partitions once the topic has been given more.
        if (latest == null
            || latest.location().partition() == fact.location().partition()
            || fact.millis() >= latest.millis()) {
          latest = fact;
        }
      }
    }
  }

  Fact.Location latest() {
    return latest == null ? Fact.Location.NONE : latest.location();
  }

  /**
   * Empty if neither has the key. A move and a TRUNCATE are in other partitions than the key's own
   * records, so only their times give the order, and a tie may be read either way.
   *
   * @param judgesSurplus whether the topic is told of every row that leaves it
   */
  Optional<Finding> judge(long truncatedAt, boolean judgesSurplus) {
    long clearedAt = Math.max(movedAt, truncatedAt);
    Fact row =
        latest != null && latest.kind() != Fact.Kind.DELETED && latest.millis() >= clearedAt
            ? latest
            : null;
    if (doubt != null || rows > 1) {
      return Optional.of(doubt != null ? doubt : Finding.SHARED);
    } else if (rows == 0) {
      return row == null || row.millis() == clearedAt
          ? Optional.empty()
          : Optional.of(judgesSurplus ? Finding.SURPLUS : Finding.LEFT_BEHIND);
    } else if (row == null) {
      return Optional.of(Finding.MISSING);
    }
    return Optional.of(
        row.kind() == Fact.Kind.PARTIAL
            ? Finding.PARTIAL
            : row.digest() == expected ? Finding.SAME : Finding.STALE);
  }
}
