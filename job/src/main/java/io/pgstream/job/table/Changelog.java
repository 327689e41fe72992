package io.pgstream.job.table;

import io.pgstream.job.store.Subscribed;
import java.io.Serializable;
import org.apache.flink.table.types.logical.RowType;

/**
 * A {@code pgstream-cdc} table, as planning found it.
 *
 * @param key the declared primary key, which may have no fields
 * @param plannedAt a position in the log at which the table had every declared column
 */
record Changelog(
    String database,
    Subscribed table,
    RowType key,
    JsonPaths json,
    Start start,
    Shape shape,
    boolean ignoresTruncate,
    long plannedAt)
    implements Serializable {

  /** Where a job with no state begins. The names are those of {@code scan.startup.mode}. */
  enum Start {
    INITIAL,
    LATEST_OFFSET,
    COMMITTED_OFFSET,
    SNAPSHOT;

    boolean hasExistingRows() {
      return this == INITIAL || this == SNAPSHOT;
    }
  }

  enum Shape {
    /** An update is its new row, and Flink knows the old one by the key. */
    UPSERT,
    /** An update is its old row and its new one. */
    RETRACT,
    /** As RETRACT, with each row passed off as an insert. */
    APPEND
  }

  boolean wantsExistingRows() {
    return start.hasExistingRows();
  }

  /** Whether a row that is sent again only overwrites itself. */
  boolean canBeFilledAgain() {
    return shape == Shape.UPSERT && wantsExistingRows();
  }
}
