package io.pgstream.job.backfill;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a backfill's rows from going back in time. A row is left out if the subscription has sent
 * an event for it from a transaction that the chunk's snapshot did not see.
 */
final class Merge {
  private static final int MAX_KEYS = 200_000;

  private final Map<Long, Set<String>> keysByTransaction = new HashMap<>();

  /** Transactions with too many keys to remember. A chunk that did not see one is read again. */
  private final Set<Long> forgotten = new HashSet<>();

  private @Nullable Snapshot seenByAll;
  private int keys;

  void sent(long xid, List<String> sentKeys) {
    if (sentKeys.isEmpty()
        || forgotten.contains(xid)
        || (seenByAll != null && seenByAll.sees(xid))) {
      return;
    }
    keysByTransaction.computeIfAbsent(xid, id -> new HashSet<>()).addAll(sentKeys);
    keys += sentKeys.size();
    if (keys > MAX_KEYS) {
      forgotten.addAll(keysByTransaction.keySet());
      keysByTransaction.clear();
      keys = 0;
    }
  }

  /** The keys to leave out of the next chunk; empty if it must be read again. */
  Optional<Set<String>> overtaken(Chunk chunk) {
    Snapshot planned = chunk.planned();
    seenByAll = planned;
    forgotten.removeIf(planned::sees);
    keysByTransaction.keySet().removeIf(planned::sees);
    keys = keysByTransaction.values().stream().mapToInt(Set::size).sum();
    if (!forgotten.stream().allMatch(chunk.snapshot()::sees)) {
      return Optional.empty();
    }
    Set<String> overtaken = new HashSet<>();
    keysByTransaction.forEach(
        (xid, sent) -> overtaken.addAll(chunk.snapshot().sees(xid) ? Set.of() : sent));
    return Optional.of(overtaken);
  }
}
