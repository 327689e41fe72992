package io.pgstream.job.stream;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Blockers;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.store.Schema;
import io.pgstream.job.store.Store;
import io.pgstream.job.store.StreamRow;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/** Creates the schema and a stream. It is safe to repeat, also after it was cut off. */
@Internal
public final class Installer {

  private final Database database;
  private final Store store;
  private final long stream;
  private final String name;

  public Installer(Database database, long stream) {
    this.database = database;
    this.stream = stream;
    store = new Store(database, stream);
    this.name = StreamRow.nameOf(stream);
  }

  /** Returns whether the stream is new. */
  public boolean install() {
    Precondition.TO_INSTALL.forEach(precondition -> precondition.require(database));
    Blockers.reportWhile(
        database,
        () -> {
          database.execute("select pg_advisory_lock(hashtextextended('pgstream install', 0))");
          Schema.migrate(database);
        });
    boolean isNew = store.find().isEmpty();
    if (isNew) {
      Lsn start = createPublicationAndSlot(() -> {});
      store.create(start);
    } else {
      Slot.requireIntact(database, stream);
    }
    store.subscriptions().followDdl();
    database.execute("select pg_advisory_unlock(hashtextextended('pgstream install', 0))");
    return isNew;
  }

  /** Leaves a stream that exists alone, so that it can be read by a role that may not install. */
  public void installIfMissing() {
    if (Schema.exists(database)) {
      Precondition.RIGHT_TO_RUN.require(database);
      Schema.requireCurrent(database);
    }
    if (!Schema.exists(database) || store.find().isEmpty()) {
      install();
    }
  }

  /** In this order: a slot cannot decode the log from before its publication existed. */
  Lsn createPublicationAndSlot(Runnable addTables) {
    Optional<Slot> leftover = Slot.find(database, stream);
    if (leftover.isPresent() && (!leftover.get().inThisDatabase() || leftover.get().active())) {
      throw new PgstreamException(
          "The replication slot "
              + name
              + " is in use for database \""
              + leftover.get().database()
              + "\". A server's databases share their slot names, so choose another stream.id.");
    }
    leftover.ifPresent(slot -> database.execute("select pg_drop_replication_slot(?)", name));
    if (database.is(
        "select count(*) >= current_setting('max_replication_slots')::int from pg_replication_slots")) {
      throw new PgstreamException(
          "Postgres at "
              + database.config()
              + " has no free replication slot. Drop one, or raise max_replication_slots and restart it.");
    }

    int version = Integer.parseInt(database.text("show server_version_num"));
    store.createPublication();

    addTables.run();

    // It waits for the open transactions. From 17 on, a failover slot follows the primary to its
    // standbys.
    Blockers.reportWhile(
        database,
        () ->
            database.execute(
                "select pg_create_logical_replication_slot(?, 'pgoutput'"
                    + (version >= 170000 ? ", failover => true)" : ")"),
                name));
    return Slot.find(database, stream).orElseThrow().confirmed();
  }
}
