package io.pgstream.job.source.backfill;

import static io.pgstream.job.ControlCharacters.escape;
import static java.util.Objects.requireNonNull;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.pipeline.wire.Batch;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.store.BackfillStore;
import io.pgstream.job.postgres.store.BackfillStore.Request;
import io.pgstream.job.postgres.store.RepairStore;
import io.pgstream.job.postgres.store.RowScope;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.rule.OutboxRow;
import io.pgstream.udfs.rule.RowKeys;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A stream's running backfills. All but {@link #poll} run on the task's thread. */
@Internal
public final class Backfills implements BackfillFeed, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Backfills.class);

  /** The others wait, which bounds connections and memory. */
  private static final int MAX_AT_ONCE = 2;

  /**
   * A repair is short, and a topic is wrong until it is done, so it does not wait for long
   * backfills.
   */
  private static final int SPARE_FOR_REPAIRS = 1;

  private static final Duration RETRY = Duration.ofSeconds(10);

  private record Poll(List<Request> requests, Snapshot snapshot) {}

  private final class Running {
    final Request request;

    final Map<Integer, Map.Entry<Table, RowKeys>> keys = new HashMap<>();
    Fetcher fetcher;

    /** Null while it is paused. */
    @Nullable ChunkDeduplicator deduplicator = notYetVisible.newDeduplicator();

    /** When to fetch again after a pause or a transient failure, by System.nanoTime. */
    volatile @Nullable Long retryAt;

    /** Null for an ordinary backfill. */
    final @Nullable Repair repair;

    final RowScope scope;

    /** After the last chunk that was emitted. */
    @Nullable String cursor;

    long rows;

    Running(Request request) {
      this.request = request;
      BackfillProgress restored = progressOf(request);
      RepairStore.Keys given = run.store(control).repairs().keysOf(request.id()).orElse(null);
      repair =
          given == null || given.isReread() ? null : new Repair(given.json(), restored.cursor());
      if (given != null && given.isReread()) {
        scope =
            new RowScope.Keys(
                Json.ofRecord(given.json()).items().stream().map(Json::compact).toList());
      } else {
        scope =
            repair != null && requireNonNull(given).arePlain() ? repair.scope() : RowScope.All.ROWS;
      }
      cursor = repair == null ? restored.cursor() : null;
      rows = repair == null ? restored.rows() : 0;
      fetcher = fetch();
    }

    private Fetcher fetch() {
      return new Fetcher(
          run.postgres(),
          request.id(),
          request.oid(),
          scope,
          cursor,
          request.rowsPerSecond(),
          failure -> fail(this, failure));
    }

    /** Drops the chunks in flight. The next poll goes on. */
    void pause() {
      fetcher.close();
      deduplicator = null;
      retryAt = System.nanoTime();
    }

    /** Goes on from the last chunk that was emitted. */
    void fetchAgain() {
      retryAt = null;
      fetcher.close();
      deduplicator = notYetVisible.newDeduplicator();
      fetcher = fetch();
    }
  }

  private final JobRun run;
  private final StreamSettings settings;
  private final Database control;
  private final Consumer<Throwable> onOutage;

  /** Whether a subscription's key is that of a changelog in this job's SQL. */
  private final Predicate<String> isChangelog;

  private final Map<String, BackfillProgress> progress;
  private final Map<String, Running> running = new HashMap<>();
  private final AtomicReference<@Nullable Poll> polled = new AtomicReference<>();
  private final NotYetVisibleTransactions notYetVisible;
  private final Counter rowsRead;
  private Queue<Request> waiting = new ArrayDeque<>();
  private Queue<Request> waitingRepairs = new ArrayDeque<>();
  private volatile int count;

  public Backfills(
      JobRun run,
      StreamSettings settings,
      Database control,
      Map<String, BackfillProgress> restored,
      Set<Integer> restoredNotYetVisible,
      Predicate<String> isChangelog,
      MetricGroup metrics,
      Consumer<Throwable> onOutage) {
    this.run = run;
    this.settings = settings;
    this.control = control;
    this.onOutage = onOutage;
    this.isChangelog = isChangelog;
    progress = new HashMap<>(restored);
    notYetVisible = new NotYetVisibleTransactions(restoredNotYetVisible, Snapshot.now(control));
    rowsRead = metrics.counter("backfillRows");
    metrics.gauge("backfillsRunning", () -> count);
  }

  /** Asks Postgres which backfills should run. */
  public void poll(BackfillStore store) {
    try {
      polled.set(new Poll(store.running(), Snapshot.now(store.database())));
    } catch (PgstreamException e) {
      // An author can lock those tables, which delays only the start of a backfill.
      if (!Database.isLockTimeout(e)) {
        throw e;
      }
    }
  }

  /** Starts and stops backfills to match the last poll. */
  public void reconcile() {
    Poll poll = polled.getAndSet(null);
    if (poll == null) {
      return;
    }
    notYetVisible.forgetSeenBy(poll.snapshot());
    List<Request> wanted = poll.requests();
    Set<String> ids = wanted.stream().map(Request::id).collect(Collectors.toSet());
    progress.keySet().retainAll(ids);
    List.copyOf(running.keySet()).stream()
        .filter(id -> !ids.contains(id))
        .forEach(id -> stop(id, "was cancelled or has failed"));
    for (Request request : wanted) {
      Running backfill = running.get(request.id());
      if (backfill != null && backfill.request.oid() != request.oid()) {
        // Its subscription has moved to another table, to which the cursor does not apply.
        stop(request.id(), "begins again on another table");
        progress.remove(request.id());
      } else if (backfill != null) {
        Long retryAt = backfill.retryAt;
        if (retryAt != null && System.nanoTime() - retryAt > 0) {
          backfill.fetchAgain();
        }
        backfill.fetcher.limit(request.rowsPerSecond());
      }
    }
    waiting = new ArrayDeque<>(wanted);
    waitingRepairs = new ArrayDeque<>(wanted.stream().filter(Request::isRepair).toList());
    startWaiting();
    count = ids.size();
  }

  private void startWaiting() {
    start(waiting, MAX_AT_ONCE);
    start(waitingRepairs, MAX_AT_ONCE + SPARE_FOR_REPAIRS);
  }

  private void start(Queue<Request> requests, int most) {
    while (running.size() < most && !requests.isEmpty()) {
      Request request = requests.remove();
      if (!running.containsKey(request.id()) && !progressOf(request).done()) {
        running.put(request.id(), new Running(request));
        LOG.info(
            "The backfill of \"{}\" reads {}, with {} rows read so far.",
            escape(request.key()),
            escape(request.sourceTable()),
            progressOf(request).rows());
      }
    }
  }

  private BackfillProgress progressOf(Request request) {
    return progress.getOrDefault(request.id(), BackfillProgress.START);
  }

  /**
   * A lost connection, a conflict, a lack of resources or a table that was just renamed may be
   * transient, so it is tried again. Anything else ends the backfill, and neither disturbs the
   * stream. But a changelog is wrong without its rows, so there the job ends, and its next start
   * tries again.
   */
  private void fail(Running backfill, Throwable failure) {
    boolean passing = Database.hasState(failure, "(08|40|53|55|57).*|42P01|42703");
    if (!passing && isChangelog.test(backfill.request.key())) {
      onOutage.accept(
          new PgstreamException(
                  "The existing rows of "
                      + backfill.request.sourceTable()
                      + " cannot be read. "
                      + PgstreamException.describe(failure))
              .withoutRestart());
      return;
    }
    LOG.warn(
        "The backfill of \"{}\" {}. The view pgstream.backfills has the reason.",
        escape(backfill.request.key()),
        passing ? "will try again" : "failed");
    backfill.retryAt = passing ? Long.valueOf(System.nanoTime() + RETRY.toNanos()) : null;
    try {
      run.store(control)
          .backfills()
          .recordFailure(backfill.request.id(), PgstreamException.describe(failure), passing);
    } catch (RuntimeException e) {
      if (Database.isLockTimeout(e)) {
        // An author holds its row. The next try fails again, and records that.
        backfill.retryAt = System.nanoTime() + RETRY.toNanos();
      } else {
        onOutage.accept(e);
      }
    }
  }

  private void stop(String id, String reason) {
    Running backfill = requireNonNull(running.remove(id));
    backfill.fetcher.close();
    LOG.info("The backfill of \"{}\" {}.", escape(backfill.request.key()), reason);
  }

  @Override
  public void observe(Table table, Change change) {
    notYetVisible.emitted(change.commit().xid());
    if (running.isEmpty()) {
      return;
    }
    for (Running backfill : running.values()) {
      if (table.isOutbox() || table.oid() == backfill.request.oid()) {
        Map.Entry<Table, RowKeys> keys = backfill.keys.get(table.oid());
        if (keys == null || !keys.getKey().equals(table)) {
          keys =
              Map.entry(
                  table,
                  new RowKeys(
                      table, backfill.request.key(), backfill.request.sourceTable(), settings));
          backfill.keys.put(table.oid(), keys);
        }
        if (backfill.repair != null) {
          backfill.repair.observe(keys.getValue().routesOf(change));
        }
        if (backfill.deduplicator != null
            && !backfill.deduplicator.sent(change.commit().xid(), keys.getValue().sentBy(change))) {
          backfill.pause();
        }
      }
    }
  }

  @Override
  public Optional<Batch<LogItem>> release(String marker, Commit commit) {
    for (Running backfill : running.values()) {
      Chunk chunk = backfill.fetcher.take(marker);
      if (chunk != null && backfill.deduplicator != null) {
        return release(backfill, chunk, commit);
      }
    }
    return Optional.empty();
  }

  private Optional<Batch<LogItem>> release(Running backfill, Chunk chunk, Commit commit) {
    Request request = backfill.request;
    Set<String> overtaken =
        requireNonNull(backfill.deduplicator)
            .overtaken(chunk.snapshot(), chunk.planned())
            .orElse(null);
    if (overtaken == null) {
      backfill.pause();
      return Optional.empty();
    }
    RowKeys keys = new RowKeys(chunk.table(), request.key(), chunk.sourceTable(), settings);
    Repair repair = backfill.repair;
    List<LogItem> changes = new ArrayList<>();
    for (Change change :
        overtaken.contains(RowKeys.ALL) ? List.<Change>of() : chunk.changes(commit)) {
      if ((overtaken.isEmpty() || Collections.disjoint(overtaken, keys.of(change)))
          && (repair == null || repair.wants(keys.routesOf(change)))) {
        changes.add(change);
      }
    }
    boolean isLast = chunk.next() == null;
    List<Table> tables = new ArrayList<>(List.of(chunk.table()));
    if (repair != null && isLast) {
      tables.add(OutboxRow.TABLE);
      repair
          .removals()
          .forEach(
              row -> changes.add(Chunk.insertOf(OutboxRow.TABLE, row, commit, changes.size())));
    }
    rowsRead.inc(chunk.rows().size());
    backfill.cursor = chunk.next();
    backfill.rows += chunk.rows().size();
    progress.put(
        request.id(),
        new BackfillProgress(
            repair == null ? chunk.next() : repair.state(), backfill.rows, isLast));
    if (isLast) {
      stop(request.id(), "has read all its " + progressOf(request).rows() + " rows");
      // Not at the next poll, or a schema of small tables would take minutes.
      startWaiting();
    }
    return changes.isEmpty() ? Optional.empty() : Optional.of(new Batch<>(0, tables, changes));
  }

  /**
   * Keeps a checkpoint small: of the transactions since the last poll, hardly any is still
   * invisible.
   */
  public void forgetVisible() {
    if (!notYetVisible.xids().isEmpty()) {
      notYetVisible.forgetSeenBy(Snapshot.now(control));
    }
  }

  @Override
  public Set<Integer> notYetVisible() {
    return notYetVisible.xids();
  }

  @Override
  public Map<String, BackfillProgress> snapshot() {
    return Map.copyOf(progress);
  }

  @Override
  public void close() {
    running.values().forEach(backfill -> backfill.fetcher.close());
  }
}
