package io.pgstream.job.postgres.store;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/** A stream's replication slot, as {@code pg_replication_slots} shows it. */
@Internal
public record ReplicationSlot(
    String database, boolean inThisDatabase, boolean active, boolean lost, Lsn confirmed) {

  public static boolean exists(Database database, long stream) {
    return find(database, stream).filter(ReplicationSlot::inThisDatabase).isPresent();
  }

  public static void requireIntact(Database database, long stream) {
    Optional<String> damage = gap(database, stream);
    if (damage.isPresent()) {
      throw PgstreamException.gap(stream, damage.get());
    }
  }

  /** Why the slot cannot give all that is still undelivered, if so. */
  public static Optional<String> gap(Database database, long stream) {
    // The slot is read first, since a running job moves the row before the slot.
    return damage(database, stream)
        .or(
            () ->
                find(database, stream)
                    .filter(
                        slot ->
                            slot.confirmed()
                                .isAfter(new Store(database, stream).require().delivered()))
                    .map(slot -> "its slot was recreated or moved to " + slot.confirmed()));
  }

  public static Optional<ReplicationSlot> find(Database database, long stream) {
    return database
        .list(
            row ->
                new ReplicationSlot(
                    row.getString(1),
                    row.getBoolean(2),
                    row.getBoolean(3),
                    row.getBoolean(4),
                    Lsn.parse(row.getString(5))),
            """
            select coalesce(database, ''), database = current_database(), active,
                   wal_status = 'lost' or to_jsonb(s) ->> 'invalidation_reason' is not null,
                   coalesce(confirmed_flush_lsn, '0/0')
            from pg_replication_slots s where slot_name = ?
            """,
            StreamRow.nameOf(stream))
        .stream()
        .findFirst();
  }

  /** Why the slot cannot give all of the log from its position on, if so. */
  public static Optional<String> damage(Database database, long stream) {
    String name = "its replication slot " + StreamRow.nameOf(stream);
    Optional<ReplicationSlot> slot = find(database, stream).filter(ReplicationSlot::inThisDatabase);
    if (slot.isEmpty()) {
      return Optional.of(name + " is missing");
    }
    return slot.filter(ReplicationSlot::lost)
        .map(lost -> name + " was invalidated, and Postgres has removed the log that it held")
        .or(() -> new Store(database, stream).publications().damage());
  }

  /**
   * @param oldestKept lags behind what is confirmed for as long as an old transaction is open
   */
  @Internal
  public record Usage(long serverMillis, Lsn logEnd, Lsn confirmed, Lsn oldestKept) {}

  /** Empty unless someone is reading the slot. */
  public static Optional<Usage> usage(Database database, long stream) {
    return database
        .list(
            row ->
                new Usage(
                    row.getLong(1),
                    Lsn.parse(row.getString(2)),
                    Lsn.parse(row.getString(3)),
                    Lsn.parse(row.getString(4))),
            """
  select (extract(epoch from now()) * 1000)::bigint, pg_current_wal_flush_lsn(), confirmed_flush_lsn, coalesce(restart_lsn, confirmed_flush_lsn)
  from pg_replication_slots where slot_name = ? and active
  """,
            StreamRow.nameOf(stream))
        .stream()
        .findFirst();
  }
}
