package io.pgstream.udfs.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Header;
import io.pgstream.event.Origin;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.ConnectJson;
import io.pgstream.udfs.debezium.ConnectRecord;
import io.pgstream.udfs.debezium.DebeziumOptions;
import io.pgstream.udfs.debezium.DebeziumRecord;
import io.pgstream.udfs.debezium.DebeziumRecords;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Debezium's records, as Connect's JsonConverter writes them. */
final class DebeziumFormat implements Format {
  private static final String NEW_KEY = "__debezium.newkey";
  private static final String OLD_KEY = "__debezium.oldkey";

  private final DebeziumOptions options;
  private final DebeziumRecords records;
  private final ConnectJson json;
  private final String skipped;
  private final Route defaultRoute;
  private final boolean backfill;
  private final boolean computesMetadata;
  private final boolean mayHaveOwnKey;

  DebeziumFormat(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    options = settings.debezium();
    records = new DebeziumRecords(table, definition, subscription, options, settings.connector());
    json = new ConnectJson(options.schemas());
    skipped = options.get("skipped.operations").toLowerCase(Locale.ROOT).replace("none", "");
    backfill = definition.backfill() != null;
    computesMetadata = !subscription.expressionsOf("metadata_extensions").isEmpty();
    mayHaveOwnKey = !subscription.metadata().get("key").isNull() || computesMetadata;
    defaultRoute =
        new Route(
            records.topic(),
            null,
            !options.contextHeaders()
                ? List.of()
                : List.of(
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
  public boolean sends(String column, boolean isOld) {
    return records.valueColumns().contains(column);
  }

  @Override
  public List<String> keyColumns() {
    return records.keyColumns();
  }

  @Override
  public List<PendingRecord> records(Change change, Route route) {
    List<PendingRecord> all = unskipped(change, route);
    return skipped.isEmpty()
        ? all
        : all.stream()
            .filter(record -> !skipped.contains(records.letter(shownAs(change, record))))
            .toList();
  }

  private static Operation shownAs(Change change, PendingRecord record) {
    return switch (record.kind()) {
      case CHANGE -> change.operation();
      case DELETE, TOMBSTONE -> Operation.DELETE;
      case CREATE -> Operation.INSERT;
    };
  }

  /** An update that changes the key is a delete, a tombstone and a create. */
  private List<PendingRecord> unskipped(Change change, Route route) {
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
    } else if (records.surelyKeepsKey(oldRow, change.row())) {
      return PendingRecord.one(keyed);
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
                keyed(route, oldKey).withHeader(NEW_KEY, json.header(newKey))));
    all.add(
        new PendingRecord(
            PendingRecord.Kind.CREATE, keyed.withHeader(OLD_KEY, json.header(oldKey))));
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
    // The schema has no way to say that a value was omitted, so such a dead letter has no payload.
    return record.kind() == PendingRecord.Kind.TOMBSTONE
            || (change.hasOmitted() && record.route().failure() != null)
        ? null
        : json.value(records.value(change, shownAs(change, record), order));
  }

  @Override
  public DebeziumRecord structured(
      String id,
      Origin origin,
      Change change,
      PendingRecord record,
      @Nullable TransactionOrder order) {
    Operation shownAs = shownAs(change, record);
    ConnectRecord value =
        record.kind() == PendingRecord.Kind.TOMBSTONE
            ? null
            : records.value(change, shownAs, order);
    ConnectRecord key = key(shownAs == Operation.DELETE ? change.oldRow() : change.newRow());
    DebeziumRecord.Subject subject =
        new DebeziumRecord.Subject((computesMetadata ? defaultRoute : record.route()).topic(), key);
    byte[] routedKey = record.route().key();
    if (mayHaveOwnKey
        && routedKey != null
        && (key == null || !Arrays.equals(routedKey, json.key(key)))) {
      // The subscription's metadata gives the key.
      key = ConnectRecord.ofText(routedKey);
    }
    List<Map.Entry<String, ConnectRecord>> headers = new ArrayList<>();
    for (Header header : record.route().headers()) {
      ConnectRecord otherKey =
          key(
              header.name().equals(NEW_KEY)
                  ? change.newRow()
                  : header.name().equals(OLD_KEY) ? change.oldRow() : null);
      headers.add(
          Map.entry(
              header.name(), otherKey != null ? otherKey : ConnectRecord.ofText(header.value())));
    }
    return new DebeziumRecord(
        id,
        origin,
        record.route().topic(),
        null,
        key,
        value,
        headers,
        value == null || records.isUsual(value),
        subject);
  }

  private @Nullable ConnectRecord key(@Nullable Row row) {
    return row == null ? null : records.key(row);
  }

  @Override
  public boolean isCounted() {
    return options.transactions() && !backfill;
  }
}
