package io.pgstream.job.postgres;

import io.pgstream.job.config.PostgresConfig;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection for a background task that outlasts an outage. It is opened when it is first needed,
 * and again after it was dropped.
 */
@Internal
public final class Reconnecting implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Reconnecting.class);

  private final PostgresConfig postgres;
  private final String purpose;
  private final AtomicReference<@Nullable Database> open = new AtomicReference<>();
  private boolean wasOpen;
  private volatile boolean closed;

  /**
   * @param purpose ends the sentence "Reconnected to Postgres to ..."
   */
  public Reconnecting(PostgresConfig postgres, String purpose) {
    this.postgres = postgres;
    this.purpose = purpose;
  }

  /** For one thread. */
  public Database get() {
    Database database = open.get();
    if (database == null) {
      database = Database.openWithTimeout(postgres);
      open.set(database);
      if (closed) {
        drop();
      } else if (wasOpen) {
        LOG.info("Reconnected to Postgres at {} to {}.", postgres, purpose);
      }
      wasOpen = true;
    }
    return database;
  }

  public void drop() {
    Database database = open.getAndSet(null);
    if (database != null) {
      database.abort();
    }
  }

  /** May be called while another thread is using it. */
  @Override
  public void close() {
    closed = true;
    drop();
  }
}
