package io.pgstream.job.source.upkeep;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Reconnecting;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.store.MirrorStore;
import io.pgstream.job.postgres.store.SubscriptionStore;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls the catalog for DDL that the event trigger did not handle. That is all DDL if there is no
 * event trigger, and otherwise what it could not see from its snapshot or apply without waiting.
 */
final class DdlWatch implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(DdlWatch.class);

  /** With very many tables, it pauses this many times as long as a check takes. */
  private static final int PAUSE_FACTOR = 20;

  private final JobRun run;
  private final Reconnecting session;
  private final MirrorMender mirrors;

  /** By table, what its catalog rows were when it was last followed. */
  private final Map<String, String> followed = new HashMap<>();

  private final Map<String, String> warnings = new HashMap<>();
  private long notBeforeNanos = System.nanoTime();

  DdlWatch(JobRun run, Reconnecting session, MirrorMender mirrors) {
    this.mirrors = mirrors;
    this.run = run;
    this.session = session;
  }

  @Override
  public void run() {
    if (System.nanoTime() - notBeforeNanos < 0) {
      return;
    }
    try {
      SubscriptionStore store = run.store(session.get()).subscriptions();
      long started = System.nanoTime();
      Map<String, String> now = store.catalogVersions();
      notBeforeNanos = started + PAUSE_FACTOR * (System.nanoTime() - started);
      followed.keySet().retainAll(now.keySet());
      now.forEach((table, version) -> follow(store, table, version));
      started = System.nanoTime();
      MirrorStore ofMirrors = run.store(session.get()).mirrors();
      ofMirrors.followFiles();
      notBeforeNanos += PAUSE_FACTOR * (System.nanoTime() - started);
      mirrors.poll(ofMirrors);
    } catch (PgstreamException e) {
      // The source meets the same outage, and reports it.
      LOG.debug("Cannot look for DDL", e);
      if (!Database.isLockTimeout(e)) {
        session.drop();
      }
    }
  }

  private void follow(SubscriptionStore store, String table, String version) {
    if (version.equals(followed.get(table))) {
      return;
    }
    try {
      if (store.catchUp(table)) {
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
}
