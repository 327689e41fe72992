package io.pgstream.udfs.format;

import io.pgstream.event.Header;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.RowChange;
import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.value.Row;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A format's writer for one schema. Whatever does not vary is worked out in the constructor. An
 * instance is for one thread.
 */
@Internal
public abstract class Encoder {
  private final JsonBuffer keyBuffer = new JsonBuffer();
  private final RowSchema schema;
  private final RowWriter primaryKey;

  protected Encoder(RowSchema schema) {
    this.schema = schema;
    primaryKey = new RowWriter(schema.key());
  }

  /** After the shuffle: the value of a record that is no tombstone. A dead letter has it too. */
  public abstract byte @Nullable [] value(RowChange change, PendingRecord record);

  /** Before the shuffle: the records of a change that is wanted, each with its final key. */
  public List<PendingRecord> records(RowChange change, Route route) {
    return PendingRecord.one(
        change.operation() == Operation.TRUNCATE ? route : keyed(route, change.change().row()));
  }

  /** With the row's own key, unless the subscription's metadata has given one. */
  public Route keyed(Route route, Row row) {
    return route.key() != null || primaryKey.isEmpty()
        ? route
        : route.withKey(primaryKey.key(row, keyBuffer));
  }

  /** Those of every record. */
  public List<Header> headers() {
    return List.of();
  }

  public List<String> keyColumns() {
    return schema.key().stream().map(RowSchema.Field::name).toList();
  }

  public List<String> valueColumns() {
    return schema.columns().stream().map(RowSchema.Field::name).toList();
  }
}
