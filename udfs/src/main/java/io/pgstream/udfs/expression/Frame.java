package io.pgstream.udfs.expression;

import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.value.Row;
import org.jspecify.annotations.Nullable;

/** What an evaluation can see. */
final class Frame {
  @Nullable Change change;

  /** The operand of the nearest simple CASE, or the element that an array cast is at. */
  @Nullable Object subject;

  @Nullable Row row(boolean isNew) {
    return isNew ? requireNonNull(change).newRow() : requireNonNull(change).oldRow();
  }
}
