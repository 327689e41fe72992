package io.pgstream.udfs.rule;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.format.Format;
import io.pgstream.udfs.format.Formats;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.route.Router;
import io.pgstream.udfs.select.Selection;
import io.pgstream.udfs.select.Selector;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Selects, routes and formats the changes of one subscription. */
final class SubscriptionRule implements Rule {
  private final Subscription subscription;
  private final String tableName;
  private final Selector selector;
  private final Router router;
  private final Format format;
  private final EventIds ids;

  SubscriptionRule(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    Formats.Factory factory = Formats.ALL.get(subscription.format());
    if (factory == null) {
      throw new IllegalStateException(
          "Subscription \""
              + subscription.key()
              + "\" has a format of a later pgstream. Run that version.");
    }
    this.subscription = subscription;
    tableName = table.qualifiedName();
    format = factory.create(table, definition, subscription, settings);
    selector = new Selector(table, definition.types(), subscription, format.keyColumns());
    router = new Router(table, definition, subscription, format.defaultRoute());
    ids = new EventIds(table, definition, subscription);
  }

  @Override
  public List<PendingRecord> route(Change change) {
    Selection selection = selector.select(change);
    if (selection instanceof Selection.Skipped) {
      return List.of();
    }
    return format.records(
        change,
        selection instanceof Selection.Failed failed
            ? router.failed(failed.reason())
            : router.route(change));
  }

  @Override
  public Event build(Change change, PendingRecord record, @Nullable TransactionOrder order) {
    Route route = record.route();
    byte[] value;
    try {
      value = format.value(change, record, order);
    } catch (InvalidValueException e) {
      route = route.failed(String.valueOf(e.getMessage()));
      value = format.value(change, new PendingRecord(record.kind(), route), order);
    }
    String id =
        record.kind() == PendingRecord.Kind.CHANGE
            ? ids.of(change)
            : ids.of(change) + '-' + record.kind().name().toLowerCase(Locale.ROOT);
    return route.event(
        id,
        value,
        change.commit().origin(subscription.key(), tableName, change.operation().name()));
  }

  @Override
  public boolean covers(Operation operation) {
    return subscription.operations().contains(operation);
  }

  @Override
  public boolean isCounted() {
    return format.isCounted();
  }
}
