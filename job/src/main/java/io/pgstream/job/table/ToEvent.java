package io.pgstream.job.table;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.event.Event;
import io.pgstream.udfs.event.Header;
import io.pgstream.udfs.event.Route;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** A sink's row as an event: the value, and then the metadata columns. */
record ToEvent(String defaultTopic, List<EventMetadata> metadata)
    implements MapFunction<RowData, Event> {
  private static final Event.Origin UNKNOWN =
      new Event.Origin(null, null, null, new Commit(0, 0, 0, 0));

  @Override
  public Event map(RowData row) {
    Route route =
        new Route(
            requireNonNullElse(text(row, EventMetadata.TOPIC), defaultTopic),
            bytes(row, place(EventMetadata.KEY)),
            headers(row),
            text(row, EventMetadata.FAILURE));
    String id = text(row, EventMetadata.ID);
    return new Event(id != null ? id : UUID.randomUUID().toString(), route, bytes(row, 0), UNKNOWN);
  }

  /** Negative if the table does not have the column. */
  private int place(EventMetadata column) {
    int index = metadata.indexOf(column);
    return index < 0 ? index : index + 1;
  }

  private @Nullable String text(RowData row, EventMetadata column) {
    int place = place(column);
    return place < 0 || row.isNullAt(place) ? null : row.getString(place).toString();
  }

  /** A copy, since Flink may reuse the row's memory. */
  private static byte @Nullable [] bytes(RowData row, int place) {
    return place < 0 || row.isNullAt(place) ? null : row.getString(place).toBytes().clone();
  }

  private List<Header> headers(RowData row) {
    int place = place(EventMetadata.HEADERS);
    if (place < 0 || row.isNullAt(place)) {
      return List.of();
    }
    ArrayData names = row.getMap(place).keyArray();
    ArrayData values = row.getMap(place).valueArray();
    return IntStream.range(0, names.size())
        .filter(i -> !names.isNullAt(i) && !names.getString(i).toString().equals(Route.ID_HEADER))
        .mapToObj(
            i ->
                new Header(
                    names.getString(i).toString(),
                    values.isNullAt(i) ? null : values.getString(i).toBytes().clone()))
        .toList();
  }
}
