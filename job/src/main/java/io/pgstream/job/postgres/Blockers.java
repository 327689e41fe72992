package io.pgstream.job.postgres;

import static io.pgstream.job.ControlCharacters.escape;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what a session is waiting for, so that a command which waits does not seem to hang. */
@Internal
public final class Blockers {
  private static final Logger LOG = LoggerFactory.getLogger(Blockers.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  /** It leaves out the blocker's statement, which can quote a row. */
  private static final String QUERY =
      """
      select case when blocker = 0
        then 'a prepared transaction to end. pg_prepared_xacts lists them'
        else format('the open transaction of process %s (role %s, application "%s") to end', blocker, usename, application_name) end
      from unnest(pg_blocking_pids(?::int)) blocker left join pg_stat_activity on pid = blocker
      """;

  private Blockers() {}

  @SuppressWarnings("FutureReturnValueIgnored") // If it cannot look, it stays silent.
  public static void reportWhile(Database session, Runnable work) {
    String process = session.text("select pg_backend_pid()");
    Set<String> reported = new HashSet<>();
    ScheduledExecutorService watch =
        Executors.newSingleThreadScheduledExecutor(new ExecutorThreadFactory("pgstream blockers"));

    watch.scheduleWithFixedDelay(
        () -> {
          try (Database observer = Database.openWithTimeout(session.config())) {
            observer.texts(QUERY, process).stream()
                .filter(reported::add)
                .forEach(blocker -> LOG.warn("Waiting for {}.", escape(blocker)));
          }
        },
        INTERVAL.toMillis(),
        INTERVAL.toMillis(),
        TimeUnit.MILLISECONDS);
    try {
      work.run();
    } finally {
      watch.shutdownNow();
    }
  }
}
