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
  static List<Rule> compile(Table table, String defaultTopic) {
    Route fallback = new Route(defaultTopic, null, List.of(), null);
    if (table.isOutbox()) {
      return List.of(new OutboxRule(table, fallback));
    }
    Definition definition = Definition.of(table);
    return definition.subscriptions().stream()
        .<Rule>map(subscription -> new SubscriptionRule(table, definition, subscription, fallback))
        .toList();
  }

  /** Where the change goes, or null if this rule does not want it. */
  @Nullable Route route(Change change);

  Event build(Change change, Route route);

  /** Whether it would want such a change but for its filter. */
  default boolean covers(Operation operation) {
    return true;
  }
}
