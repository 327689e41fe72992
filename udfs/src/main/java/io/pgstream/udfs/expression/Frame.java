package io.pgstream.udfs.expression;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.value.Row;
import org.jspecify.annotations.Nullable;

/** What an evaluation can see. */
final class Frame {
  @Nullable Change change;

  /** The operand of the nearest simple CASE, or the element that an array cast is at. */
  @Nullable Object subject;

  /** The size of the values that are computed and not yet used. See {@link MemoryLimit}. */
  long heldBytes;

  /**
   * An UPDATE with no old row in the log has kept its key, and only that may then be read of it.
   */
  @Nullable Row row(boolean isNew) {
    Change at = requireNonNull(change);
    Row row =
        isNew || (at.oldRow() == null && at.operation() == Operation.UPDATE)
            ? at.newRow()
            : at.oldRow();
    return row == null ? null : requireNonNullElse(row.unconcealed(), row);
  }
}
