package io.pgstream.job.source;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Background;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Run;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the DDL that no event trigger has: all of it where there is none, and otherwise what the
 * trigger could not see from its snapshot, or could not do without waiting.
 */
final class DdlWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DdlWatch.class);
  private static final Duration INTERVAL = Duration.ofSeconds(2);

  /** With very many tables, it rests this many times as long as it takes to look. */
  private static final int REST_FACTOR = 20;

  private final Run run;

  /** By table, what its catalog rows were when it was last followed. */
  private final Map<String, String> followed = new HashMap<>();

  private final Map<String, String> warnings = new HashMap<>();
  private final Background thread;
  private volatile @Nullable Database session;

  private DdlWatch(Run run) {
    this.run = run;
    thread =
        Background.repeat(
            "pgstream ddl",
            Duration.ZERO,
            this::step,
            e -> LOG.error("DDL is no longer watched", e));
  }

  static DdlWatch start(Run run) {
    return new DdlWatch(run);
  }

  private void step() throws InterruptedException {
    long rest = INTERVAL.toNanos();
    try {
      Database database = session == null ? Database.openWithTimeout(run.postgres()) : session;
      session = database;
      long started = System.nanoTime();
      Map<String, String> now = new HashMap<>();
      database.list(
          row -> now.put(row.getString(1), row.getString(2)),
          "select * from pgstream.catalog_versions(?)",
          run.streamId());
      rest = Math.max(rest, REST_FACTOR * (System.nanoTime() - started));
      followed.keySet().retainAll(now.keySet());
      now.forEach((table, version) -> follow(database, table, version));
    } catch (PgstreamException e) {
      // The source meets the same outage, and reports it.
      LOG.debug("Cannot look for DDL", e);
      disconnect();
    } finally {
      if (Thread.currentThread().isInterrupted()) {
        disconnect();
      }
    }
    TimeUnit.NANOSECONDS.sleep(rest);
  }

  private void follow(Database database, String table, String version) {
    if (version.equals(followed.get(table))) {
      return;
    }
    try {
      if (database.is("select pgstream.catch_up(?::oid)", table)) {
        followed.put(table, version);
      }
      warnings.remove(table);
    } catch (PgstreamException e) {
      if (Database.isOutage(e)) {
        throw e;
      }
      String warning = PgstreamException.describe(e);
      if (!warning.equals(warnings.put(table, warning))) {
        LOG.warn("Cannot follow a table's DDL yet. {}", warning);
      }
    }
  }

  private void disconnect() {
    Database open = session;
    session = null;
    if (open != null) {
      open.abort();
    }
  }

  @Override
  public void close() {
    thread.close();
    disconnect();
  }
}
