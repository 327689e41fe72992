package io.pgstream.job.source.backfill;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps a backfill's rows from going back in time. A row is left out if the subscription has sent
 * an event for it from a transaction that the chunk's snapshot did not see.
 */
final class ChunkDeduplicator {
  static final int MAX_KEYS = 200_000;

  private final Map<Long, Set<String>> keysByTransaction = new HashMap<>();

  /** Transactions that were emitted before this merge began, so that their keys are not known. */
  private final Set<Integer> earlier;

  private Snapshot seenByAll;
  private int keys;

  /**
   * @param seenByAll a snapshot that is no later than that of any chunk
   */
  ChunkDeduplicator(Set<Integer> earlier, Snapshot seenByAll) {
    this.earlier = new HashSet<>(earlier);
    this.seenByAll = seenByAll;
  }

  /** Returns false if there are too many keys to remember, which ends this merge. */
  boolean sent(long xid, List<String> sentKeys) {
    if (!sentKeys.isEmpty() && !earlier.contains((int) xid) && !seenByAll.sees(xid)) {
      keysByTransaction.computeIfAbsent(xid, id -> new HashSet<>()).addAll(sentKeys);
      keys += sentKeys.size();
    }
    return keys <= MAX_KEYS;
  }

  /**
   * The keys to leave out of the next chunk; empty if it must be read again.
   *
   * @param planned a snapshot that is no later than this chunk's or any later one's
   */
  Optional<Set<String>> overtaken(Snapshot chunk, Snapshot planned) {
    seenByAll = planned;
    earlier.removeIf(planned::sees);
    keysByTransaction.keySet().removeIf(planned::sees);
    keys = keysByTransaction.values().stream().mapToInt(Set::size).sum();
    if (!earlier.stream().allMatch(chunk::sees)) {
      return Optional.empty();
    }
    Set<String> overtaken = new HashSet<>();
    keysByTransaction.forEach((xid, sent) -> overtaken.addAll(chunk.sees(xid) ? Set.of() : sent));
    return Optional.of(overtaken);
  }
}
