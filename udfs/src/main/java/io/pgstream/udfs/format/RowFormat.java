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
import io.pgstream.udfs.value.RowLimit;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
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
  private final List<String> valueColumns;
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
    valueColumns =
        table.columns().stream()
            .map(Column::name)
            .filter(name -> subscription.includes(name) && !extensions.has(name))
            .toList();
    columns = new RowWriter(table, definition.types(), valueColumns);
  }

  @Override
  public Route defaultRoute() {
    return Route.to(topic);
  }

  @Override
  public boolean sends(String column, boolean isOld) {
    return !isOld && valueColumns.contains(column);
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
    Route former = formerRoute(change, now, selector, router);
    if (former == null) {
      return now;
    } else if (RowLimit.isAmong(former.failure())) {
      // Nobody can tell where the old row went, so a dead letter stands for its tombstone.
      return now.isEmpty() || now.get(0).route().failure() == null
          ? Stream.concat(
                  Stream.of(new PendingRecord(PendingRecord.Kind.TOMBSTONE, former)), now.stream())
              .toList()
          : now;
    } else if (former.key() == null) {
      return now.isEmpty()
          ? PendingRecord.one(former.failed("the row has no key, so no tombstone can remove it"))
          : now;
    }
    PendingRecord tombstone = new PendingRecord(PendingRecord.Kind.TOMBSTONE, former);
    if (now.isEmpty()) {
      return List.of(tombstone);
    }
    return replaces(now, former) || now.get(0).route().failure() != null
        ? now
        : List.of(tombstone, now.get(0));
  }

  private static boolean replaces(List<PendingRecord> now, Route former) {
    return !now.isEmpty()
        && now.get(0).route().topic().equals(former.topic())
        && Arrays.equals(now.get(0).route().key(), former.key());
  }

  /** Where the old row was sent, if it may have been. The expressions see it as {@code new}. */
  private @Nullable Route formerRoute(
      Change change, List<PendingRecord> now, Selector selector, Router router) {
    Row old = requireNonNullElse(change.oldRow(), change.row());
    Change former = change.withRows(old, old);
    Selection selection = change.hasAllValues() ? selector.select(former) : Selection.WANTED;
    if (selection instanceof Selection.Skipped) {
      return null;
    }
    Route route = keyed(router.route(former), old);
    if (RowLimit.isAmong(route.failure())) {
      return route;
    } else if (route.failure() == null
        && selection instanceof Selection.Failed failed
        && RowLimit.isAmong(failed.reason())
        && !replaces(now, route)) {
      return route.failed(failed.reason());
    }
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
