package io.pgstream.job.sql;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.event.Header;
import io.pgstream.event.Origin;
import io.pgstream.job.sql.rows.EventMetadata;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** A sink's row as an event: the value, and then the metadata columns. */
record ToEvent(String defaultTopic, List<EventMetadata> metadata)
    implements MapFunction<RowData, Event> {

  @Override
  public Event map(RowData row) {
    String id = text(row, EventMetadata.ID);
    return new Event(
        id != null ? id : UUID.randomUUID().toString(),
        requireNonNullElse(text(row, EventMetadata.TOPIC), defaultTopic),
        bytes(row, place(EventMetadata.KEY)),
        headers(row),
        bytes(row, 0),
        Optional.ofNullable(text(row, EventMetadata.FAILURE)).map(Failure::ofReason).orElse(null),
        Origin.NONE);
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
        .filter(i -> !names.isNullAt(i) && !names.getString(i).toString().equals(Header.ID))
        .mapToObj(
            i ->
                new Header(
                    names.getString(i).toString(),
                    values.isNullAt(i) ? null : values.getString(i).toBytes().clone()))
        .toList();
  }
}
