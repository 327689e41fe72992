package io.pgstream.job.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Event;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.JsonText;
import java.io.Serializable;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** How a table makes the physical columns of its rows from an event. */
sealed interface RowMaker extends Serializable {
  RowReader reader();

  default RowType type() {
    return reader().type();
  }

  ChangelogMode changelog();

  /**
   * A value that its type cannot hold is reported and left null, or thrown if it may not be null.
   */
  List<GenericRowData> rows(Event event, Consumer<InvalidValueException> misfit);

  private static JsonText text(Event event) {
    byte[] value = event.value();
    return value == null ? JsonText.NULL : JsonText.of(value);
  }

  /** Each event is a row, and each column the field of that name. */
  record Events(RowReader reader) implements RowMaker {
    @Override
    public ChangelogMode changelog() {
      return ChangelogMode.insertOnly();
    }

    @Override
    public List<GenericRowData> rows(Event event, Consumer<InvalidValueException> misfit) {
      return List.of(
          type().getFieldCount() == 0 ? new GenericRowData(0) : reader.read(text(event), misfit));
    }
  }

  /**
   * One table's rows as they change.
   *
   * @param key with one it is an upsert stream, and without one a stream of retractions
   */
  record Changelog(RowReader reader, String subscription, List<String> key) implements RowMaker {
    private static final byte[] NEW = "new".getBytes(UTF_8);
    private static final byte[] OLD = "old".getBytes(UTF_8);

    @Override
    public ChangelogMode changelog() {
      return key.isEmpty() ? ChangelogMode.all() : ChangelogMode.upsert(false);
    }

    @Override
    public List<GenericRowData> rows(Event event, Consumer<InvalidValueException> misfit) {
      if (!subscription.equals(event.subscription())) {
        return List.of();
      }
      // Of a row that goes, an upsert stream needs only the key.
      BiFunction<RowKind, JsonText, GenericRowData> row =
          (kind, values) -> {
            GenericRowData made =
                reader.read(
                    values, kind == RowKind.DELETE && !key.isEmpty() ? ignored -> {} : misfit);
            made.setRowKind(kind);
            return made;
          };
      JsonText envelope = text(event);
      JsonText before = envelope.get(OLD);
      JsonText after = envelope.get(NEW);
      if (before.isNull() || after.isNull()) {
        return List.of(
            before.isNull() ? row.apply(RowKind.INSERT, after) : row.apply(RowKind.DELETE, before));
      } else if (key.isEmpty()) {
        return List.of(
            row.apply(RowKind.UPDATE_BEFORE, before), row.apply(RowKind.UPDATE_AFTER, after));
      }
      return key.stream()
              .map(column -> column.getBytes(UTF_8))
              .allMatch(column -> before.get(column).isSameAs(after.get(column)))
          ? List.of(row.apply(RowKind.UPDATE_AFTER, after))
          : List.of(row.apply(RowKind.DELETE, before), row.apply(RowKind.INSERT, after));
    }
  }
}
