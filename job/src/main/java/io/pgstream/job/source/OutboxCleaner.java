package io.pgstream.job.source;

import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Background;
import io.pgstream.job.postgres.Database;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cleans {@code pgstream.events} now and then, on a connection of its own since it can take long.
 */
final class OutboxCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(OutboxCleaner.class);
  private static final Duration INTERVAL = Duration.ofMinutes(10);

  private OutboxCleaner() {}

  static Background start(PostgresConfig postgres) {
    return Background.repeat(
        "pgstream outbox",
        INTERVAL,
        () -> {
          try (Database database = Database.open(postgres)) {
            database.execute("select pgstream.clean_events()");
          } catch (PgstreamException e) {
            LOG.warn("Cannot clean pgstream.events for now. {}", e.getMessage());
          }
        },
        e -> LOG.error("pgstream.events is no longer cleaned", e));
  }
}
