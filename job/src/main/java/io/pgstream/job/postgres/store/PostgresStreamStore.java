package io.pgstream.job.postgres.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.pgoutput.Message;
import io.pgstream.job.postgres.pgoutput.Pgoutput;
import io.pgstream.udfs.value.Row;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The tables of postgres-stream, another program whose schema is also named {@code pgstream}. */
@Internal
public record PostgresStreamStore(Database database) {
  /** What identifies a row of its {@code events}. */
  public record Stored(String id, String createdAt) {}

  private static final String RENAMED = "postgres_stream";

  public static String slotOf(long stream) {
    return "supabase_etl_apply_" + stream;
  }

  public boolean exists() {
    return database.is(
        "select true from pg_attribute where attrelid = to_regclass('pgstream.streams') and attname = 'next_maintenance_at'");
  }

  /** Newer versions keep them in a schema of their own, which is optional. */
  private Optional<String> subscriptions(String ownSchema) {
    return database
        .texts(
            "select coalesce(to_regclass(? || '_subscriptions.subscriptions'), to_regclass(? || '.subscriptions'))::text",
            ownSchema,
            ownSchema)
        .stream()
        .findFirst();
  }

  public List<Long> streams() {
    return database.list(
        row -> row.getLong(1),
        "select id from pgstream.streams"
            + subscriptions("pgstream")
                .map(
                    table ->
                        " union select stream_id from " + table + " where stream_id is not null")
                .orElse("")
            + " order by 1");
  }

  public boolean isRunning(long stream) {
    return database.is(
        "select active from pg_replication_slots where slot_name = ?", slotOf(stream));
  }

  /** Its triggers name their tables in text, so they must be gone before this commits. */
  public void setAside() {
    database.script("alter schema pgstream rename to " + RENAMED);
    if (database.is("select to_regnamespace('pgstream_subscriptions') is not null")) {
      database.script(
          "alter schema pgstream_subscriptions rename to " + RENAMED + "_subscriptions");
    }
  }

  /**
   * Locks out the writers of its tables, drops its triggers, and lets whoever wrote its tables
   * write ours.
   */
  public void replaceTriggers() {
    database.script(Schema.read("from_postgres_stream"));
  }

  /** Returns how many. */
  public int copySubscriptions(long defaultStream) {
    return subscriptions(RENAMED)
        .map(
            table ->
                database
                    .texts(
                        """
        insert into pgstream.subscriptions (id, key, stream_id, operation, schema_name, table_name, when_clause, column_names, metadata, payload_extensions, metadata_extensions)
        select id, key, coalesce(stream_id, ?), operation::text, schema_name, table_name, nullif(when_clause, ''), column_names, metadata,
          coalesce(payload_extensions, '[]'), coalesce(nullif(to_jsonb(s) -> 'metadata_extensions', 'null'), '[]')
        from %s s returning id
        """
                            .formatted(table),
                        defaultStream)
                    .size())
        .orElse(0);
  }

  /** The events that its slot has not confirmed, in commit order; empty if it has no sound slot. */
  public Optional<List<Stored>> unconfirmed(long stream) {
    if (!database.is(
        "select database = current_database() and wal_status <> 'lost' from pg_replication_slots where slot_name = ?",
        slotOf(stream))) {
      return Optional.empty();
    }
    // A commit that waits for the disk, so that every earlier one can be decoded.
    database.execute("select pg_logical_emit_message(true, ?, '')", Message.Marker.PREFIX);
    return Optional.of(
        database.list(
            found -> {
              Row row =
                  requireNonNull(
                      ((Message.Write) Pgoutput.parse(ByteBuffer.wrap(found.getBytes(1)), 0))
                          .newRow());
              return new Stored(requireNonNull(row.text(0)), requireNonNull(row.text(4)));
            },
            "select data from pg_logical_slot_peek_binary_changes(?, null, null, 'proto_version', '1', 'publication_names', ?) where get_byte(data, 0) = ascii('I')",
            slotOf(stream),
            "pgstream_stream_" + stream));
  }

  /**
   * Copies those events, and before them the ones that it was to replay after its sink had failed.
   * Returns how many.
   *
   * @param unconfirmed null to copy all that are stored
   */
  public long copyEvents(long stream, @Nullable List<Stored> unconfirmed) {
    List<Stored> listed = requireNonNullElse(unconfirmed, List.of());
    return Long.parseLong(
        database.text(
            """
        with listed as (select * from unnest(?::text[]::uuid[], ?::text[]::timestamptz[]) with ordinality l (id, created_at, place)),
        copied as (
          insert into pgstream.events (id, payload, metadata, stream_id)
          select id, payload, metadata, stream_id from (
            select e.*, 0 as place from postgres_stream.events e
            where stream_id = ? and not exists (select from listed where id = e.id)
              and created_at >= (select case when ? then '-infinity' else min(failover_checkpoint_ts) end from postgres_stream.streams where id = ?)
            union all
            select e.*, place from listed join postgres_stream.events e using (id, created_at)) undelivered
          order by place, created_at, id
          returning 1)
        select count(*) from copied
        """,
            listed.stream().map(Stored::id).toArray(String[]::new),
            listed.stream().map(Stored::createdAt).toArray(String[]::new),
            stream,
            unconfirmed == null,
            stream));
  }
}
