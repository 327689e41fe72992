package io.pgstream.udfs.change;

import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Row;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A change as one subscription sends it, with its secrets taken out. The log, a trigger, a
 * backfill, a repair and a retry all give this, and only a format turns it into bytes.
 *
 * @param extensions the computed fields as a compact JSON object; null if there are none, or if the
 *     change has failed
 */
@Internal
public record RowChange(RowSchema schema, Change change, byte @Nullable [] extensions) {
  public Operation operation() {
    return change.operation();
  }

  public @Nullable Row before() {
    return change.oldRow();
  }

  public @Nullable Row after() {
    return change.newRow();
  }

  /** When it committed, or under trigger capture when it was written. */
  public long millis() {
    return change.commit().millis();
  }

  public RowChange withExtensions(byte @Nullable [] computed) {
    return new RowChange(schema, change, computed);
  }

  /** Adds the computed fields to an open object. */
  public JsonBuffer writeExtensions(JsonBuffer out) {
    return extensions == null || extensions.length <= 2
        ? out
        : out.next().raw(extensions, 1, extensions.length - 1);
  }
}
