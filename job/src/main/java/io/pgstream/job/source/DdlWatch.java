package io.pgstream.job.source;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows DDL where no event trigger does. */
final class DdlWatch {
  private static final Logger LOG = LoggerFactory.getLogger(DdlWatch.class);
  private static final Duration INTERVAL = Duration.ofSeconds(2);

  /** With many tables, it rests this many times as long as it takes to look. */
  private static final int REST_FACTOR = 50;

  private final Database database;
  private final Map<String, String> warnings = new HashMap<>();
  private long nextLook = System.nanoTime();

  DdlWatch(Database database) {
    this.database = database;
  }

  void step() {
    long started = System.nanoTime();
    if (started - nextLook < 0) {
      return;
    }
    List<String> altered =
        database.texts(
            """
            select relid::oid from pgstream.tables
            where case when not (select pgstream.watches_ddl()) then digest is distinct from pgstream.digest(relid) end
            """);
    nextLook =
        System.nanoTime()
            + Math.max(INTERVAL.toNanos(), REST_FACTOR * (System.nanoTime() - started));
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
