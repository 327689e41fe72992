package io.pgstream.job.postgres;

import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.error.PgstreamException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Makes one process the runner of a stream. It is taken before any producer is opened, since a
 * second job's producers would fence the first's.
 */
public final class RunnerLock implements AutoCloseable {
  /** The sessions of a job that was killed take a moment to end. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private final Database session;

  private RunnerLock(Database session) {
    this.session = session;
  }

  public static RunnerLock take(PostgresConfig postgres, long stream) throws InterruptedException {
    Database session = Database.openWithTimeout(postgres);
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (Slot.find(session, stream).filter(Slot::active).isPresent()
        || !session.is(
            "select pg_try_advisory_lock(hashtextextended(?, 0))", StreamRow.nameOf(stream))) {
      if (System.nanoTime() > deadline) {
        session.close();
        throw new PgstreamException(
            "Stream "
                + stream
                + " is already running. Stop that job first, or use another stream.id.");
      }
      TimeUnit.MILLISECONDS.sleep(100);
    }
    return new RunnerLock(session);
  }

  @Override
  public void close() {
    session.close();
  }
}
