package io.pgstream.job.tools.verify;

import io.pgstream.job.postgres.store.RepairStore;
import io.pgstream.job.postgres.store.SubscribedTable;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Who else may write to a table's topics. Only an envelope says whose it is, so the format row
 * needs this.
 */
final class OtherWriters {
  private static final int UUID_LENGTH = 36;

  private final long stream;
  private final Map<String, RepairStore.Neighbour> byId;
  private final Set<String> manualTopics;

  OtherWriters(RepairStore store, boolean forRows) {
    stream = store.stream();
    byId =
        store.neighbours().stream()
            .collect(Collectors.toMap(RepairStore.Neighbour::id, one -> one));
    manualTopics = forRows ? store.topicsOfKeyedManualEvents() : Set.of();
  }

  private boolean isSame(RepairStore.Neighbour one, SubscribedTable table) {
    return one.stream() == stream && one.key().equals(table.key()) && one.oid() == table.oid();
  }

  private Stream<RepairStore.Neighbour> otherRowWriters(SubscribedTable table) {
    return byId.values().stream().filter(one -> one.isRows() && !isSame(one, table));
  }

  /** Another subscription that writes rows to the topic. */
  Optional<RepairStore.Neighbour> sharing(SubscribedTable table, String topic) {
    return otherRowWriters(table).filter(one -> topic.equals(one.topic())).findFirst();
  }

  boolean mayShareAny(SubscribedTable table) {
    return otherRowWriters(table).anyMatch(one -> one.topic() == null);
  }

  boolean hasManualEvents(String topic) {
    return manualTopics.contains(topic);
  }

  /**
   * Whether an event is the table's, if its id says so: one from the log has its subscription's id
   * after the position.
   */
  Optional<Boolean> isOf(SubscribedTable table, String id) {
    int start = id.indexOf('-', id.indexOf('-') + 1) + 1;
    return id.length() < start + UUID_LENGTH
        ? Optional.empty()
        : Optional.ofNullable(byId.get(id.substring(start, start + UUID_LENGTH)))
            .map(one -> isSame(one, table));
  }
}
