package io.pgstream.udfs.rule;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.RowChange;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.Format;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.format.StreamStage;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Turns one table's changes into events, in two calls with a shuffle between them. Names and types
 * are resolved when a rule is made. A rule is for one thread.
 */
@Internal
public sealed interface Rule permits SubscriptionRule, OutboxRule {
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

  Event build(Change change, PendingRecord record);

  /** As {@link #build}, with no value written and no payload expression evaluated. */
  Event buildWithoutValue(Change change, PendingRecord record);

  /**
   * What a format is given, less its extensions; null for a row of the outbox that is a finished
   * event.
   */
  @Nullable RowChange rowChange(Change change);

  /** Whether it would want such a change but for its filter. */
  boolean covers(Operation operation);

  /** Its records' step in the stage of its format, if they have one. */
  StreamStage.@Nullable Step stepIn(Map<Format, StreamStage> stages);

  /** Both calls, where there is no shuffle and no stage. */
  default List<Event> events(Change change) {
    return route(change).stream().map(record -> build(change, record)).toList();
  }
}
