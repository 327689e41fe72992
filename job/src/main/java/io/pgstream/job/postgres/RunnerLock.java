package io.pgstream.job.postgres;

import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.error.PgstreamException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Makes one job the runner of a stream. Whoever submits the job takes it before any producer is
 * opened, since a second job's producers would fence the first's. The job then keeps it.
 */
public final class RunnerLock {
  /** The sessions of a job that was killed take a moment to end. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private static final Duration RETRY = Duration.ofMillis(100);
  private static final Duration RECHECK = Duration.ofSeconds(2);

  private RunnerLock() {}

  /** The lock lasts until the returned session is closed. */
  public static Database take(PostgresConfig postgres, long stream) {
    Database session = Database.openWithTimeout(postgres);
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (Slot.find(session, stream).filter(Slot::active).isPresent()
        || !tryLock(session, stream)) {
      if (System.nanoTime() - deadline > 0) {
        session.close();
        throw new PgstreamException(
            "Stream "
                + stream
                + " is already running. Stop that job first, or use another stream.id.");
      }
      LockSupport.parkNanos(RETRY.toNanos());
    }
    return session;
  }

  /** Takes the lock as soon as it is free, and again after every outage, until closed. */
  public static Background keep(PostgresConfig postgres, long stream) {
    return Background.repeat(
        "pgstream lock",
        RECHECK,
        () -> {
          try (Database session = Database.openWithTimeout(postgres)) {
            while (!tryLock(session, stream)) {
              TimeUnit.NANOSECONDS.sleep(RETRY.toNanos());
            }
            while (session.is("select true")) {
              TimeUnit.NANOSECONDS.sleep(RECHECK.toNanos());
            }
          } catch (PgstreamException e) {
            // The source meets the same outage, and reports it.
          }
        },
        failure -> {});
  }

  private static boolean tryLock(Database session, long stream) {
    return session.is(
        "select pg_try_advisory_lock(hashtextextended(?, 0))", StreamRow.nameOf(stream));
  }
}
