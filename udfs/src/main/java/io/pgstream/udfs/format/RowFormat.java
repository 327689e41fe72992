package io.pgstream.udfs.format;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.expression.Extensions;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.route.Router;
import io.pgstream.udfs.select.Selection;
import io.pgstream.udfs.select.Selector;
import io.pgstream.udfs.value.Row;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The row itself, and a tombstone wherever it no longer is. Folded by key, the topic is the rows
 * that pass the filter.
 */
final class RowFormat implements Format {
  private final JsonBuffer out = new JsonBuffer();
  private final String topic;
  private final Set<Operation> operations;
  private final List<String> keyColumns;
  private final RowWriter primaryKey;
  private final RowWriter columns;
  private final Extensions extensions;

  RowFormat(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    topic = settings.defaultTopic();
    operations = subscription.operations();
    keyColumns = definition.primaryKey();
    primaryKey = new RowWriter(table, definition.types(), keyColumns);
    extensions = Extensions.of("payload_extensions", subscription, table, definition.types());
    columns =
        new RowWriter(
            table,
            definition.types(),
            table.columns().stream()
                .map(Column::name)
                .filter(name -> subscription.includes(name) && !extensions.has(name))
                .toList());
  }

  @Override
  public Route defaultRoute() {
    return Route.to(topic);
  }

  @Override
  public List<String> keyColumns() {
    return keyColumns;
  }

  @Override
  public List<PendingRecord> route(Change change, Selector selector, Router router) {
    Operation operation = change.operation();
    if (operation == Operation.TRUNCATE && !operations.equals(Set.of(Operation.INSERT))) {
      return PendingRecord.one(
          router.failed("the table was truncated, which the format row cannot express"));
    } else if (operation == Operation.INSERT || !operations.contains(operation)) {
      return Format.super.route(change, selector, router);
    }
    List<PendingRecord> now =
        operation == Operation.DELETE ? List.of() : Format.super.route(change, selector, router);
    Route former = formerRoute(change, selector, router);
    if (former == null) {
      return now;
    } else if (former.key() == null) {
      return now.isEmpty()
          ? PendingRecord.one(former.failed("the row has no key, so no tombstone can remove it"))
          : now;
    }
    PendingRecord tombstone = new PendingRecord(PendingRecord.Kind.TOMBSTONE, former);
    if (now.isEmpty()) {
      return List.of(tombstone);
    }
    Route next = now.get(0).route();
    boolean replacesIt =
        next.topic().equals(former.topic()) && Arrays.equals(next.key(), former.key());
    return replacesIt || next.failure() != null ? now : List.of(tombstone, now.get(0));
  }

  /** Where the old row was sent, if it may have been. The expressions see it as {@code new}. */
  private @Nullable Route formerRoute(Change change, Selector selector, Router router) {
    Row old = requireNonNullElse(change.oldRow(), change.row());
    Change former = change.withRows(old, old);
    if (change.hasAllValues() && selector.select(former) instanceof Selection.Skipped) {
      return null;
    }
    Route route = keyed(router.route(former), old);
    // With all its values, a row that cannot be routed now was a dead letter then.
    return route.failure() != null && change.hasAllValues() ? null : route;
  }

  @Override
  public List<PendingRecord> records(Change change, Route route) {
    return PendingRecord.one(
        keyed(
            columns.hasAll(change.row())
                ? route
                : route.failed("the log lacks an unchanged TOASTed value"),
            change.row()));
  }

  private Route keyed(Route route, Row row) {
    return route.key() != null || primaryKey.isEmpty()
        ? route
        : route.withKey(primaryKey.key(row, out));
  }

  @Override
  public byte @Nullable [] value(
      Change change, PendingRecord record, @Nullable TransactionOrder order) {
    out.truncate(0);
    if (record.kind() == PendingRecord.Kind.TOMBSTONE) {
      return null;
    } else if (change.operation() == Operation.TRUNCATE) {
      return out.raw("{}").take();
    }
    columns.open(change.row(), out);
    if (record.route().failure() == null) {
      extensions.writeFields(change, out);
    }
    return out.raw('}').take();
  }
}
