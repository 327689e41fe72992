package io.pgstream.job.backfill;

import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.value.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows that were read in one snapshot.
 *
 * @param table the table as it then was, with the one subscription; or, under trigger capture, the
 *     outbox, and the rows are finished events
 * @param sourceTable the subscribed table's name
 * @param planned a snapshot that is no later than this chunk's or any later one's
 * @param next the cursor after it; null if it is the last
 */
record Chunk(
    Table table,
    String sourceTable,
    List<Row> rows,
    Snapshot snapshot,
    Snapshot planned,
    @Nullable String next) {
  long bytes() {
    return rows.stream().mapToLong(row -> row.bytes().length).sum();
  }
}
