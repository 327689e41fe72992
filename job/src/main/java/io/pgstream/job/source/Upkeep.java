package io.pgstream.job.source;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.postgres.Slot;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The source's chores in Postgres: acknowledging what Kafka has, and following DDL where no event
 * trigger does.
 *
 * <p>A completed checkpoint is too early to acknowledge, since one subtask's commit can still fail.
 * The sink records in the stream's row which checkpoint all of it has committed, and only that
 * checkpoint's position is released.
 */
final class Upkeep {
  static final Duration INTERVAL = Duration.ofMillis(500);

  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);
  private static final Duration DDL_INTERVAL = Duration.ofSeconds(2);

  /** With many tables, looking for DDL takes at most this share of the time. */
  private static final int DDL_REST_FACTOR = 50;

  private final Run run;
  private final Database database;
  private final Consumer<Lsn> acknowledge;
  private final ConcurrentNavigableMap<Long, Lsn> positions = new ConcurrentSkipListMap<>();
  private final Map<String, String> warnings = new HashMap<>();
  private long nextDdlCheck = System.nanoTime();

  Upkeep(Run run, Database database, Consumer<Lsn> acknowledge) {
    this.run = run;
    this.database = database;
    this.acknowledge = acknowledge;
  }

  void checkpointed(long checkpoint, Lsn position) {
    positions.put(checkpoint, position);
  }

  void step() {
    acknowledgeCommitted();
    if (System.nanoTime() - nextDdlCheck >= 0) {
      followDdl();
    }
  }

  private void acknowledgeCommitted() {
    for (String committed :
        database.texts(
            "select committed_checkpoint from pgstream.streams where id = ? and runner = ?",
            run.streamId(),
            run.id())) {
      Map.Entry<Long, Lsn> delivered = positions.floorEntry(Long.parseLong(committed));
      if (delivered != null) {
        Optional<String> damage = Slot.damage(database, run.streamId());
        if (damage.isPresent()) {
          throw PgstreamException.gap(run.streamId(), damage.get()).withoutRestart();
        }
        database.execute(
            "update pgstream.streams set delivered_lsn = ?::pg_lsn where id = ?",
            delivered.getValue().toString(),
            run.streamId());
        acknowledge.accept(delivered.getValue());
        positions.headMap(delivered.getKey(), true).clear();
      }
    }
  }

  private void followDdl() {
    long started = System.nanoTime();
    List<String> altered =
        database.texts(
            """
            select relid::oid from pgstream.tables
            where case when not (select pgstream.watches_ddl()) then digest is distinct from pgstream.digest(relid) end
            """);
    nextDdlCheck =
        System.nanoTime()
            + Math.max(DDL_INTERVAL.toNanos(), DDL_REST_FACTOR * (System.nanoTime() - started));
    for (String table : altered) {
      try {
        database.execute("select pgstream.follow_ddl(array[?::oid])", table);
        warnings.remove(table);
      } catch (PgstreamException e) {
        String warning = PgstreamException.describe(e);
        if (!warning.equals(warnings.put(table, warning))) {
          LOG.warn("Cannot follow a table's DDL yet. {}", warning);
        }
      }
    }
  }
}
