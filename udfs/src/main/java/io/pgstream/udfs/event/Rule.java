package io.pgstream.udfs.event;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns one table's changes into events, in two steps with a shuffle between them. Names and types
 * are resolved when a rule is made. A rule is for one thread.
 */
public interface Rule {
  /** The rules of a table, in the same order wherever they are compiled. */
  static List<Rule> compile(Table table, StreamSettings settings) {
    if (table.isOutbox()) {
      return List.of(new OutboxRule(table, settings));
    }
    Definition definition = Definition.of(table);
    return definition.subscriptions().stream()
        .<Rule>map(
            subscription ->
                subscription.debezium()
                    ? new DebeziumRule(table, definition, subscription, settings)
                    : new SubscriptionRule(table, definition, subscription, settings))
        .toList();
  }

  /** Where the change goes; nowhere if this rule does not want it. */
  List<Part> route(Change change);

  /**
   * @param transaction the event's place in its transaction, as JSON, if it has been counted
   */
  Event build(Change change, Part part, @Nullable String transaction);

  /** Whether it would want such a change but for its filter. */
  default boolean covers(Operation operation) {
    return true;
  }

  /** Whether its events count in Debezium's transaction metadata. */
  default boolean isCounted() {
    return false;
  }
}
