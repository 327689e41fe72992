package io.pgstream.udfs.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Header;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.ConnectJson;
import io.pgstream.udfs.debezium.ConnectRecord;
import io.pgstream.udfs.debezium.DebeziumOptions;
import io.pgstream.udfs.debezium.DebeziumRecords;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Debezium's records, as Connect's JsonConverter writes them. */
final class DebeziumFormat implements Format {
  private final DebeziumOptions options;
  private final DebeziumRecords records;
  private final ConnectJson json;
  private final List<String> keyColumns;
  private final Route defaultRoute;
  private final boolean backfill;

  DebeziumFormat(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    options = settings.debezium();
    records =
        new DebeziumRecords(
            table,
            definition,
            subscription,
            options,
            new DebeziumRecords.Connector(
                settings.version(), settings.name(), settings.database()));
    json = new ConnectJson(options.schemas());
    keyColumns = definition.debeziumKey();
    backfill = definition.backfill() != null;
    defaultRoute =
        new Route(
            records.topic(),
            null,
            List.of(
                context("connectorLogicalName", settings.name()),
                context("taskId", "0"),
                context("connectorName", "postgresql"),
                context("runId", settings.runId())),
            null);
  }

  private static Header context(String name, String value) {
    return new Header("__debezium.context." + name, value.getBytes(UTF_8));
  }

  @Override
  public Route defaultRoute() {
    return defaultRoute;
  }

  @Override
  public List<String> keyColumns() {
    return keyColumns;
  }

  /** An update that changes the key is a delete, a tombstone and a create. */
  @Override
  public List<PendingRecord> records(Change change, Route route) {
    if (change.operation() == Operation.TRUNCATE) {
      return PendingRecord.one(route);
    }
    ConnectRecord newKey = records.key(change.row());
    Route keyed =
        keyed(
            change.hasAllValues() || records.canMarkAbsentValues(change)
                ? route
                : route.failed("the log lacks an unchanged TOASTed value"),
            newKey);
    Row oldRow = change.oldRow();
    if (keyed.failure() != null || oldRow == null) {
      return PendingRecord.one(keyed);
    } else if (change.operation() == Operation.DELETE) {
      return deletion(PendingRecord.Kind.CHANGE, keyed);
    }
    ConnectRecord oldKey = records.key(oldRow);
    if (oldKey == null
        || newKey == null
        || Arrays.equals(json.payload(oldKey), json.payload(newKey))) {
      return PendingRecord.one(keyed);
    }
    List<PendingRecord> all =
        new ArrayList<>(
            deletion(
                PendingRecord.Kind.DELETE,
                keyed(route, oldKey).withHeader("__debezium.newkey", json.header(newKey))));
    all.add(
        new PendingRecord(
            PendingRecord.Kind.CREATE, keyed.withHeader("__debezium.oldkey", json.header(oldKey))));
    return all;
  }

  private List<PendingRecord> deletion(PendingRecord.Kind kind, Route route) {
    PendingRecord delete = new PendingRecord(kind, route);
    return options.tombstones()
        ? List.of(delete, new PendingRecord(PendingRecord.Kind.TOMBSTONE, route))
        : List.of(delete);
  }

  private Route keyed(Route route, @Nullable ConnectRecord key) {
    return route.key() != null || key == null ? route : route.withKey(json.key(key));
  }

  @Override
  public byte @Nullable [] value(
      Change change, PendingRecord record, @Nullable TransactionOrder order) {
    return switch (record.kind()) {
      case CHANGE -> json.value(records.value(change, change.operation(), order));
      case DELETE -> json.value(records.value(change, Operation.DELETE, order));
      case CREATE -> json.value(records.value(change, Operation.INSERT, order));
      case TOMBSTONE -> null;
    };
  }

  @Override
  public boolean isCounted() {
    return options.transactions() && !backfill;
  }
}
