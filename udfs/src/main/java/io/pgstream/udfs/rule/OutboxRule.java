package io.pgstream.udfs.rule;

import static java.util.Objects.requireNonNull;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.RowLimit;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Delivers the rows of {@code pgstream.events} as they are. */
final class OutboxRule implements Rule {
  /** The operation of a row that trigger capture stores for a record with no value. */
  private static final String TOMBSTONE = "TOMBSTONE";

  private static final Set<String> OPERATIONS =
      Stream.of(Operation.values()).map(Operation::name).collect(Collectors.toSet());

  private final JsonBuffer out = new JsonBuffer();
  private final Table table;
  private final Route fallback;
  private final int id;
  private final int payload;
  private final int metadata;
  private final int subscription;
  private final int sourceTable;
  private final int operation;
  private final int rowKey;
  private final int failure;
  private final int isCopy;

  OutboxRule(Table table, StreamSettings settings) {
    this.table = table;
    fallback = Route.to(settings.defaultTopic());
    id = table.indexOf("id");
    payload = table.indexOf("payload");
    metadata = table.indexOf("metadata");
    subscription = table.indexOf("subscription");
    sourceTable = table.indexOf("source_table");
    operation = table.indexOf("operation");
    rowKey = table.indexOf("row_key");
    failure = table.indexOf("failure");
    isCopy = table.indexOf("is_copy");
  }

  @Override
  public List<PendingRecord> route(Change change) {
    Row row = change.row();
    Route route = row.isNull(rowKey) ? fallback : fallback.withKey(compact(row, rowKey));
    String reason = tooLarge(row);
    if (reason == null) {
      reason = row.isNull(failure) ? change.garbling(table, column -> true) : row.text(failure);
    }
    if (reason != null) {
      route = route.failed(reason);
    }
    return PendingRecord.one(route.with(metadataOf(row)));
  }

  private @Nullable String tooLarge(Row row) {
    if (row.hasOmitted()) {
      for (int column :
          new int[] {payload, metadata, rowKey, subscription, sourceTable, operation, failure}) {
        if (row.isOmitted(column)) {
          return RowLimit.ofColumn(table.columns().get(column).name());
        }
      }
    }
    return hasTooMuchMetadata(row) ? RowLimit.ofMetadata() : null;
  }

  private boolean hasTooMuchMetadata(Row row) {
    return !row.isNull(metadata)
        && row.end(metadata) - row.start(metadata) > RowLimit.METADATA_BYTES;
  }

  private Json metadataOf(Row row) {
    return row.isNull(metadata) || hasTooMuchMetadata(row)
        ? Json.Null.VALUE
        : Json.parse(requireNonNull(row.text(metadata)));
  }

  /** For a column that only describes the event, which has failed if the value was omitted. */
  static @Nullable String kept(Row row, int column) {
    return row.isOmitted(column) ? null : row.text(column);
  }

  @Override
  public Event build(Change change, PendingRecord record, @Nullable TransactionOrder order) {
    Row row = change.row();
    String captured = kept(row, operation);
    boolean isTombstone = TOMBSTONE.equals(captured);
    String known =
        isTombstone
            ? Operation.DELETE.name()
            : captured != null && OPERATIONS.contains(captured) ? captured : null;
    return record
        .route()
        .event(
            idOf(row),
            isTombstone || row.isOmitted(payload) ? null : compact(row, payload),
            change.commit().origin(kept(row, subscription), kept(row, sourceTable), known));
  }

  /** A dead letter that is sent again keeps its id, which need not fit the column. */
  private String idOf(Row row) {
    String kept =
        isCopy >= 0 && "t".equals(row.text(isCopy))
            ? metadataOf(row).get(Header.ID).textOrNull()
            : null;
    return kept != null ? kept : requireNonNull(row.text(id));
  }

  private byte[] compact(Row row, int column) {
    return out.compact(row.bytes(), row.start(column), row.end(column)).take();
  }
}
