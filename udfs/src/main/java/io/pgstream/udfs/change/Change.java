package io.pgstream.udfs.change;

import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.value.Row;
import org.jspecify.annotations.Nullable;

/**
 * One row written.
 *
 * @param table the oid of its table
 * @param ordinal its place in the transaction, from 0
 * @param whole false if the table lacked its full replica identity, so that values are missing
 */
public record Change(
    int table,
    Operation operation,
    @Nullable Row oldRow,
    @Nullable Row newRow,
    Commit commit,
    long ordinal,
    boolean whole) {

  /** The new row, or for a DELETE the old one. */
  public Row row() {
    return requireNonNull(newRow != null ? newRow : oldRow);
  }

  /** The size of the message that both rows point into. */
  public int bytes() {
    return row().bytes().length;
  }
}
