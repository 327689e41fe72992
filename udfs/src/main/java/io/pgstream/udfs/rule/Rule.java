package io.pgstream.udfs.rule;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.DebeziumRecord;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Turns one table's changes into events, in two calls with a shuffle between them. Names and types
 * are resolved when a rule is made. A rule is for one thread.
 */
@Internal
public interface Rule {
  /** The rules of a table, in the same order wherever they are compiled. */
  static List<Rule> compile(Table table, StreamSettings settings) {
    if (table.isOutbox()) {
      return List.of(new OutboxRule(table, settings));
    }
    Definition definition = Definition.of(table);
    return definition.subscriptions().stream()
        .<Rule>map(subscription -> new SubscriptionRule(table, definition, subscription, settings))
        .toList();
  }

  /** Where the change goes; nowhere if this rule does not want it. */
  List<PendingRecord> route(Change change);

  /**
   * @param order the event's place in its transaction, if it has been counted
   */
  Event build(Change change, PendingRecord record, @Nullable TransactionOrder order);

  /**
   * As {@link #build}, but with its schemas, for Connect's plugins; null unless the format is
   * Debezium's.
   */
  default @Nullable DebeziumRecord structured(
      Change change, PendingRecord record, @Nullable TransactionOrder order) {
    return null;
  }

  /** Whether a Debezium that the stream took over from may have sent its events. */
  default boolean continuesDebezium() {
    return false;
  }

  /** Whether it would want such a change but for its filter. */
  default boolean covers(Operation operation) {
    return true;
  }

  /** Whether its events count in Debezium's transaction metadata. */
  default boolean isCounted() {
    return false;
  }
}
