package io.pgstream.job.postgres.runner;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.postgres.AdvisoryLock;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Reconnecting;
import io.pgstream.job.postgres.store.ReplicationSlot;
import io.pgstream.job.postgres.store.Schema;
import io.pgstream.job.postgres.store.Store;
import io.pgstream.job.postgres.store.StreamRow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

/**
 * Makes one job the runner of a stream. Whoever submits the job takes it before any producer is
 * opened, since a second job's producers would fence the first's. The job then keeps it.
 */
@Internal
public final class RunnerLock {
  /** The sessions of a job that was killed take a moment to end. */
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration RETRY = Duration.ofMillis(100);
  private static final Duration RECHECK = Duration.ofSeconds(2);

  /** Holds the lock while a job is submitted, or a command needs the stream to be stopped. */
  private static final String COMMAND = "command";

  private RunnerLock() {}

  /**
   * The lock lasts until the returned session is closed. In application mode a new JobManager
   * submits the job again, while Flink is already recovering it. That job may have the lock, and
   * its former task the slot. Neither counts as another runner.
   *
   * @param job as in {@link JobRun#job}
   */
  public static Database take(PostgresConfig postgres, long stream, String job) {
    Database session = Database.openWithTimeout(postgres);
    AdvisoryLock lock = lockOf(session, stream);
    long deadline = System.nanoTime() + LOCK_TIMEOUT.toNanos();
    while (job.isEmpty()
        ? ReplicationSlot.find(session, stream)
                .filter(ReplicationSlot::inThisDatabase)
                .filter(ReplicationSlot::active)
                .isPresent()
            || !lock.tryLock(COMMAND)
        : !lock.tryLock(COMMAND) && !lock.isHeldBy(job)) {
      if (System.nanoTime() - deadline > 0) {
        session.close();
        throw alreadyRunning(stream);
      }
      LockSupport.parkNanos(RETRY.toNanos());
    }
    return session;
  }

  /** Takes the locks of all of a job's streams, until the result is closed. */
  public static AutoCloseable takeForRuns(List<JobRun> runs) {
    return takeEach(runs, run -> take(run.postgres(), run.streamId(), run.job()));
  }

  /** For a command that acts on all of these or on none. */
  public static AutoCloseable takeAll(List<Store> streams) {
    return takeEach(streams, store -> take(store.database().config(), store.stream(), ""));
  }

  private static <T> AutoCloseable takeEach(List<T> all, Function<T, Database> take) {
    List<AutoCloseable> locks = new ArrayList<>();
    try {
      all.forEach(one -> locks.add(take.apply(one)::abort));
    } catch (RuntimeException e) {
      IOUtils.closeAllQuietly(locks);
      throw e;
    }
    return () -> IOUtils.closeAllQuietly(locks);
  }

  /** For a job whose submitter may have taken no lock: waits until {@link #keep} has it. */
  public static void await(Database session, JobRun run) {
    long deadline = System.nanoTime() + LOCK_TIMEOUT.multipliedBy(3).toNanos();
    while (!lockOf(session, run.streamId()).isHeldBy(holder(run))) {
      if (System.nanoTime() - deadline > 0) {
        throw alreadyRunning(run.streamId());
      }
      LockSupport.parkNanos(RETRY.toNanos());
    }
  }

  private static PgstreamException alreadyRunning(long stream) {
    return new PgstreamException(
        "Stream " + stream + " is already running. Stop that job first, or use another stream.id.");
  }

  private static String holder(JobRun run) {
    return run.job().isEmpty() ? run.id().toString() : run.job();
  }

  private static AdvisoryLock lockOf(Database session, long stream) {
    return new AdvisoryLock(session, StreamRow.nameOf(stream));
  }

  /**
   * Takes the lock as soon as it is free, and again after every outage, until closed or replaced.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The task handles its own failures.
  public static AutoCloseable keep(JobRun run, Consumer<Throwable> onReplaced) {
    Reconnecting session = new Reconnecting(run.postgres(), "keep the stream's lock");
    ScheduledExecutorService thread =
        Executors.newSingleThreadScheduledExecutor(new ExecutorThreadFactory("pgstream lock"));
    thread.scheduleWithFixedDelay(
        () -> {
          try {
            hold(run, session.get());
          } catch (PgstreamException e) {
            // The source meets the same outage, and reports it.
            session.drop();
          } catch (Throwable e) {
            session.drop();
            if (!thread.isShutdown()) {
              thread.shutdown();
              onReplaced.accept(e);
            }
          }
        },
        0,
        RECHECK.toMillis(),
        TimeUnit.MILLISECONDS);
    return () -> {
      thread.shutdownNow();
      session.close();
    };
  }

  /** It ends only by throwing. */
  private static void hold(JobRun run, Database session) throws InterruptedException {
    boolean held = false;
    boolean installed = false;
    while (true) {
      // A SQL job installs pgstream once it has the lock.
      installed = installed || Schema.isCurrent(session);
      if (installed) {
        run.requireNotReplaced(session);
      }
      held = held || lockOf(session, run.streamId()).tryLock(holder(run));
      TimeUnit.NANOSECONDS.sleep((held ? RECHECK : RETRY).toNanos());
    }
  }
}
