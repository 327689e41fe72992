package io.pgstream.job.postgres.store;

import io.pgstream.job.postgres.Database;
import io.pgstream.udfs.change.Column;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a table into a backfill's chunks, and says how to read each. A null cursor stands for the
 * table's start or end.
 */
@Internal
public record ChunkStore(Database database, int table) {
  /**
   * @param snapshot in which it was cut, as Postgres writes one
   */
  public record Cut(@Nullable String next, String snapshot) {}

  /**
   * @param definition null if the query gives rows of {@code pgstream.events}, as under trigger
   *     capture
   */
  public record Source(
      String query, String schema, String name, @Nullable String definition, String snapshot) {}

  public long estimate() {
    return Long.parseLong(
        database.text("select coalesce(pgstream.estimate_rows(?::oid), 0)", oid()));
  }

  public Cut cut(@Nullable String after, int rows) {
    return database
        .list(
            row -> new Cut(row.getString(1), row.getString(2)),
            "select pgstream.next_chunk(?::oid, ?::jsonb, ?), pg_current_snapshot()",
            oid(),
            after,
            rows)
        .get(0);
  }

  /** Begins a transaction, which the caller rolls back once it has run the query. */
  public Source open(String backfill, @Nullable String after, @Nullable String next) {
    // The lock comes before the snapshot, to which a table that was rewritten meanwhile would look
    // empty.
    database.script(
        "begin isolation level repeatable read; "
            + database.text("select pgstream.chunk_lock(?::oid)", oid()));
    return database
        .list(
            row ->
                new Source(
                    row.getString(1),
                    row.getString(2),
                    row.getString(3),
                    row.getString(4),
                    row.getString(5)),
            "select query, schema_name, table_name, pgstream.readable(definition::text), pg_current_snapshot() from pgstream.chunk_source(?::uuid, ?::jsonb, ?::jsonb, current_user)",
            backfill,
            after,
            next)
        .get(0);
  }

  /** Those of the source's query. */
  public List<Column> columns(Source source) {
    return database.list(
        row -> new Column(row.getString(1), (int) row.getLong(2), row.getInt(3)),
        "select pgstream.readable(attname), atttypid, atttypmod from pgstream.logged_columns(coalesce(?::oid, 'pgstream.events'::regclass))",
        source.definition() == null ? null : oid());
  }

  private String oid() {
    return Integer.toUnsignedString(table);
  }
}
