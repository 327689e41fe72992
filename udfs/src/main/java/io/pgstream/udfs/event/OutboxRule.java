package io.pgstream.udfs.event;

import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Row;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Delivers the rows of {@code pgstream.events} as they are. */
final class OutboxRule implements Rule {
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

  OutboxRule(Table table, StreamSettings settings) {
    this.table = table;
    fallback = new Route(settings.defaultTopic(), null, List.of(), null);
    id = table.indexOf("id");
    payload = table.indexOf("payload");
    metadata = table.indexOf("metadata");
    subscription = table.indexOf("subscription");
    sourceTable = table.indexOf("source_table");
    operation = table.indexOf("operation");
    rowKey = table.indexOf("row_key");
    failure = table.indexOf("failure");
  }

  @Override
  public List<Part> route(Change change) {
    Row row = change.row();
    Route route = row.isNull(rowKey) ? fallback : fallback.withKey(compact(row, rowKey));
    String reason =
        row.isNull(failure) ? change.garbling(table, column -> true) : row.text(failure);
    if (reason != null) {
      route = route.failed(reason);
    }
    String given = row.text(metadata);
    return Part.whole(given == null ? route : route.with(Json.parse(given)));
  }

  @Override
  public Event build(Change change, Part part, @Nullable String transaction) {
    Row row = change.row();
    String captured = row.text(operation);
    Operation kind =
        Stream.of(Operation.values())
            .filter(known -> known.name().equals(captured))
            .findFirst()
            .orElse(null);
    return new Event(
        requireNonNull(row.text(id)),
        part.route(),
        compact(row, payload),
        new Event.Origin(row.text(subscription), row.text(sourceTable), kind, change.commit()));
  }

  private byte[] compact(Row row, int column) {
    return out.compact(row.bytes(), row.start(column), row.end(column)).take();
  }
}
