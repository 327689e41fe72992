package io.pgstream.job.backfill;

import java.util.HashSet;
import java.util.Set;

/**
 * The emitted transactions that a new snapshot might not see. The log has a commit before other
 * sessions can see it: for a moment, or for as long as a synchronous standby takes to answer.
 */
final class Invisible {
  private final Set<Integer> xids;
  private Snapshot latest;

  Invisible(Set<Integer> restored, Snapshot now) {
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

  /** A merge for the chunks that are read from now on. */
  Merge newMerge() {
    return new Merge(xids(), latest);
  }
}
