package io.pgstream.job.source;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.pgstream.job.backfill.Backfills;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.pgoutput.Message;
import io.pgstream.job.postgres.Background;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.postgres.ServerText;
import io.pgstream.job.postgres.StreamRow;
import io.pgstream.job.wire.Batch;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.StreamSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Runs on the task's thread, so a checkpoint always falls between two batches. */
final class LogReader implements SourceReader<Batch<Change>, LogSplit> {
  private record Started(
      Database control,
      LogCursor cursor,
      Backfills backfills,
      Acknowledger acknowledger,
      int timeline) {}

  private static final Duration UPKEEP_INTERVAL = Duration.ofMillis(500);

  /** After so long with no word from the server, this process may have been frozen and replaced. */
  private static final Duration LEASE = Duration.ofSeconds(3);

  private final Run run;
  private final Acknowledgement acknowledgement;
  private final StreamSettings settings;
  private final MetricGroup group;
  private final SourceMetrics metrics;
  private final Inbox inbox = new Inbox();
  private final EventClock clock = new EventClock();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private @Nullable LogSplit restored;
  private @Nullable Started started;
  private volatile long confirmedAt = System.nanoTime();
  private volatile Lsn acknowledged = new Lsn(0);

  LogReader(
      Run run,
      Acknowledgement acknowledgement,
      StreamSettings settings,
      SourceReaderMetricGroup group) {
    this.settings = settings;
    this.group = group;
    this.run = run;
    this.acknowledgement = acknowledgement;
    metrics = new SourceMetrics(group);
  }

  /** Flink hands over the restored split before it starts the reader. */
  @Override
  public void addSplits(List<LogSplit> splits) {
    restored = splits.get(0);
  }

  @Override
  public void start() {
    Database control = Database.openWithTimeout(run.postgres());
    opened.push(control::abort);
    // An acknowledgement that is kept waiting fails the job, rather than stall unseen.
    control.script("set lock_timeout = '15s'");
    StreamRow stream = StreamRow.require(control, run.streamId());
    if (!stream.identity().equals(run.streamIdentity())) {
      throw PgstreamException.gap(
              run.streamId(), "another database now answers at " + run.postgres())
          .withoutRestart();
    }
    run.requireNotReplaced(control);
    Precondition.NOT_A_SYNCHRONOUS_STANDBY.require(control);
    LogSplit from = Continuity.resumeFrom(restored, stream);
    acknowledged = stream.delivered();
    Database replication = LogFeed.connect(run);
    opened.push(replication::abort);
    Timeline timeline = Timeline.of(replication);
    Continuity.verify(control, stream, from, timeline);
    LogFeed feed =
        LogFeed.open(
            replication, run.streamId(), from.position().lsn(), ServerText.of(control), inbox);
    opened.push(feed);
    // Only now is the slot ours, so that nobody can move it between the check and the read.
    Continuity.verify(control, stream, from, timeline);
    run.claim(control);

    Backfills backfills =
        new Backfills(
            run, settings, control, from.backfills(), from.invisible(), group, inbox::fail);
    opened.push(backfills);
    Acknowledger acknowledger =
        new Acknowledger(
            run,
            acknowledgement,
            control,
            covered -> {
              backfills.record(covered.backfills());
              acknowledged = covered.log();
              feed.acknowledge(covered.log());
            });
    group.gauge("unacknowledgedMs", acknowledger::waitingMillis);
    opened.push(OutboxCleaner.start(run.postgres()));
    opened.push(DdlWatch.start(run));
    opened.push(
        Background.repeat(
            "pgstream upkeep",
            UPKEEP_INTERVAL,
            () -> {
              confirmRunner(control);
              // The setting can change under a running job, which must then let go at once.
              Precondition.NOT_A_SYNCHRONOUS_STANDBY.require(control);
              acknowledger.step();
              backfills.poll();
              observe(control);
            },
            inbox::fail));
    LogCursor cursor =
        new LogCursor(
            run.streamId(),
            from,
            oids -> describeTypes(control, oids),
            backfills,
            settings.debezium().transactions());
    started = new Started(control, cursor, backfills, acknowledger, timeline.id());
  }

  private void confirmRunner(Database control) {
    long asked = System.nanoTime();
    run.requireNotReplaced(control);
    confirmedAt = asked;
  }

  private void observe(Database control) throws InterruptedException {
    record Server(long millis, Lsn end, Lsn confirmed, Lsn oldestKept) {}
    List<Server> found =
        control.list(
            row ->
                new Server(
                    row.getLong(1),
                    Lsn.parse(row.getString(2)),
                    Lsn.parse(row.getString(3)),
                    Lsn.parse(row.getString(4))),
            "select (extract(epoch from now()) * 1000)::bigint, pg_current_wal_flush_lsn(), confirmed_flush_lsn, coalesce(restart_lsn, confirmed_flush_lsn) from pg_replication_slots where slot_name = ? and active",
            StreamRow.nameOf(run.streamId()));
    if (found.isEmpty()) {
      // A connection that was cut without a word would look like a quiet database for ever.
      throw new PgstreamException(
          "Postgres at " + run.postgres() + " has dropped the replication connection.");
    }
    clock.serverTime(found.get(0).end(), found.get(0).millis());
    metrics.server(found.get(0).end(), found.get(0).confirmed(), found.get(0).oldestKept());
    // Wakes the task, so that the watermark moves.
    inbox.offer(List.of(), Duration.ZERO);
  }

  private static String describeTypes(Database database, List<Integer> oids) {
    return database.text(
        "select pgstream.readable(pgstream.describe_types(?::oid[])::text)",
        oids.stream().map(Integer::toUnsignedString).collect(joining(",", "{", "}")));
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Batch<Change>> output) {
    List<Message> messages = inbox.poll();
    if (messages == null) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    if (System.nanoTime() - confirmedAt > LEASE.toNanos()) {
      confirmRunner(requireNonNull(started).control());
    }
    requireNonNull(started).backfills().reconcile();
    LogCursor cursor = started.cursor();
    cursor.read(
        messages,
        batch -> {
          long committed = batch.items().get(batch.items().size() - 1).commit().millis();
          output.collect(batch, committed);
          metrics.emitted(batch, committed);
          clock.committedAt(committed);
        });
    metrics.readTo(cursor.lsn());
    clock.advance(cursor.lsn()).ifPresent(millis -> output.emitWatermark(new Watermark(millis)));
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return inbox.whenAvailable();
  }

  @Override
  public List<LogSplit> snapshotState(long checkpoint) {
    Started reading = requireNonNull(started);
    // With no checkpoint there is no commit, so a job that was replaced commits nothing more.
    confirmRunner(reading.control());
    reading.backfills().forgetVisible();
    LogSplit split = reading.cursor().snapshot(reading.timeline(), acknowledged);
    reading.acknowledger().checkpointed(checkpoint, split);
    return List.of(split);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    requireNonNull(started).acknowledger().completed(checkpoint);
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    opened.forEach(IOUtils::closeQuietly);
  }
}
