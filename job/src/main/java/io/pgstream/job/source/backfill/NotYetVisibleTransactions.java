package io.pgstream.job.source.backfill;

import java.util.HashSet;
import java.util.Set;

/**
 * The emitted transactions that a new snapshot might not see. The log has a commit before other
 * sessions can see it: for a moment, or for as long as a synchronous standby takes to answer.
 */
final class NotYetVisibleTransactions {
  private final Set<Integer> xids;
  private Snapshot latest;

  NotYetVisibleTransactions(Set<Integer> restored, Snapshot now) {
    xids = new HashSet<>(restored);
    latest = now;
    forgetSeenBy(now);
  }

  void emitted(long xid) {
    if (!latest.sees(xid)) {
      xids.add((int) xid);
    }
  }

  void forgetSeenBy(Snapshot snapshot) {
    latest = snapshot;
    xids.removeIf(snapshot::sees);
  }

  Set<Integer> xids() {
    return Set.copyOf(xids);
  }

  /** A deduplicator for the chunks that are read from now on. */
  ChunkDeduplicator newDeduplicator() {
    return new ChunkDeduplicator(xids(), latest);
  }
}
