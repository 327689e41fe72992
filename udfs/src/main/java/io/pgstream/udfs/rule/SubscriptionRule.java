package io.pgstream.udfs.rule;

import io.pgstream.event.Event;
import io.pgstream.event.Origin;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.DebeziumRecord;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.format.Format;
import io.pgstream.udfs.format.Formats;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.route.Router;
import io.pgstream.udfs.select.Redaction;
import io.pgstream.udfs.select.Selector;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Selects, routes and formats the changes of one subscription. */
final class SubscriptionRule implements Rule {
  private final Subscription subscription;
  private final String tableName;
  private final Redaction view;
  private final Selector selector;
  private final Router router;
  private final Format format;
  private final OmittedValues omitted;
  private final EventIds ids;
  private final boolean continuesDebezium;

  SubscriptionRule(Table table, Definition whole, Subscription asked, StreamSettings settings) {
    boolean isDebeziums = asked.format().equals("debezium");
    continuesDebezium = isDebeziums && whole.backfill() == null;
    view = new Redaction(table, whole, asked, isDebeziums && settings.debezium().fillsOldRows());
    subscription = view.subscription();
    Definition definition = view.definition();
    tableName = table.qualifiedName();
    format = Formats.of(table, definition, subscription, settings);
    selector = new Selector(table, definition.types(), subscription, format.keyColumns());
    router = new Router(table, definition, subscription, format.defaultRoute());
    omitted = new OmittedValues(table, format);
    ids = new EventIds(table, definition, subscription);
  }

  @Override
  public List<PendingRecord> route(Change change) {
    List<PendingRecord> records = format.route(view.of(change), selector, router);
    return change.hasOmitted() ? omitted.check(change, records) : records;
  }

  @Override
  public Event build(Change whole, PendingRecord record, @Nullable TransactionOrder order) {
    Change change = view.of(whole);
    Route route = record.route();
    byte[] value;
    try {
      value = format.value(change, record, order);
    } catch (InvalidValueException e) {
      route = route.failed(String.valueOf(e.getMessage()));
      value = format.value(change, new PendingRecord(record.kind(), route), order);
    }
    return route.event(id(change, record), value, origin(change));
  }

  @Override
  public @Nullable DebeziumRecord structured(
      Change change, PendingRecord record, @Nullable TransactionOrder order) {
    Change visible = view.of(change);
    return format.structured(id(visible, record), origin(change), visible, record, order);
  }

  private String id(Change change, PendingRecord record) {
    return record.kind() == PendingRecord.Kind.CHANGE
        ? ids.of(change)
        : ids.of(change) + '-' + record.kind().name().toLowerCase(Locale.ROOT);
  }

  private Origin origin(Change change) {
    return change.commit().origin(subscription.key(), tableName, change.operation().name());
  }

  @Override
  public boolean continuesDebezium() {
    return continuesDebezium;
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
