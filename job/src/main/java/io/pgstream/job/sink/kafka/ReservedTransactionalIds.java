package io.pgstream.job.sink.kafka;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps a committed transaction's id from being used again while a restore could still ask about
 * it, since the next use wipes out the broker's proof of the commit.
 *
 * <p>The first checkpoint that begins after the commit lacks the transaction. Once that checkpoint
 * has completed, the id is free. A writer hears of no completion, but a transaction's commit shows
 * that its own checkpoint has completed.
 */
final class ReservedTransactionalIds {
  private final Map<String, Long> checkpointOf = new HashMap<>();

  /** For each reserved id, the first checkpoint that lacks its transaction. */
  private final Map<String, Long> reserved = new LinkedHashMap<>();

  private long completed = -1;

  void prepared(String id, long checkpoint) {
    checkpointOf.put(id, checkpoint);
  }

  void committed(String id, long nextCheckpoint) {
    reserved.putIfAbsent(id, nextCheckpoint);
    completed = Math.max(completed, requireNonNullElse(checkpointOf.remove(id), completed));
  }

  boolean isReserved(String id) {
    return reserved.containsKey(id);
  }

  /** The ids that have become free, in the order of their commits. */
  List<String> release() {
    List<String> free =
        reserved.entrySet().stream()
            .filter(id -> id.getValue() <= completed)
            .map(Map.Entry::getKey)
            .toList();
    free.forEach(reserved::remove);
    return free;
  }
}
