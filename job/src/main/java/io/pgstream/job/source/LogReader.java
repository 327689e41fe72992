package io.pgstream.job.source;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.backfill.Backfills;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.pgoutput.Message;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.postgres.ServerText;
import io.pgstream.job.store.Store;
import io.pgstream.job.store.StreamRow;
import io.pgstream.job.stream.JobRun;
import io.pgstream.job.stream.Slot;
import io.pgstream.job.upkeep.Acknowledgement;
import io.pgstream.job.upkeep.Acknowledger;
import io.pgstream.job.upkeep.Covered;
import io.pgstream.job.upkeep.Lease;
import io.pgstream.job.upkeep.Upkeep;
import io.pgstream.job.wire.Batch;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.format.StreamSettings;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs on the task's thread, so a checkpoint always falls between two batches. */
final class LogReader implements SourceReader<Batch<LogItem>, LogSplit> {
  private record Started(Lease lease, LogCursor cursor, Backfills backfills, int timeline) {}

  private static final Logger LOG = LoggerFactory.getLogger(LogReader.class);

  private final JobRun run;
  private final Acknowledger acknowledger;
  private final StreamSettings settings;
  private final MetricGroup group;
  private final SourceMetrics metrics;
  private final Inbox inbox = new Inbox();
  private final EventClock clock = new EventClock();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private @Nullable LogSplit restored;
  private @Nullable Started started;

  private volatile Lsn acknowledged = new Lsn(0);

  LogReader(
      JobRun run,
      Acknowledgement acknowledgement,
      StreamSettings settings,
      SourceReaderMetricGroup group) {
    this.settings = settings;
    this.group = group;
    this.run = run;
    acknowledger = new Acknowledger(acknowledgement, System::nanoTime);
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
    // A statement that is kept waiting fails the job, rather than stall it unseen.
    control.script("set lock_timeout = '15s'");
    Store store = run.store(control);
    StreamRow stream = store.require();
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
    LOG.info(
        "Stream {} reads {} from {}, change {}: {}.",
        run.streamId(),
        run.postgres(),
        from.position().lsn(),
        from.position().ordinal(),
        restored == null
            ? "its start"
            : from.equals(restored)
                ? "restored from a checkpoint"
                : "where it was recovered, which is later than the checkpoint");

    Backfills backfills =
        new Backfills(
            run, settings, control, from.backfills(), from.invisible(), group, inbox::fail);
    opened.push(backfills);
    group.gauge("unacknowledgedMs", acknowledger::waitingMillis);
    Lease lease = new Lease(run, control);
    opened.push(new Upkeep(lease, acknowledger, backfills, reportsTo(feed)));
    LogCursor cursor =
        new LogCursor(
            run.streamId(),
            from,
            store.subscriptions()::describeTypes,
            backfills,
            settings.debezium().transactions());
    started = new Started(lease, cursor, backfills, timeline.id());
  }

  private Upkeep.Reader reportsTo(LogFeed feed) {
    return new Upkeep.Reader() {
      @Override
      public void acknowledge(Lsn delivered) {
        acknowledged = delivered;
        feed.acknowledge(delivered);
      }

      @Override
      public void observed(Slot.Usage slot) {
        clock.serverTime(slot.logEnd(), slot.serverMillis());
        metrics.observed(slot);
        // So that the watermark moves.
        inbox.nudge();
      }

      @Override
      public void fail(Throwable cause) {
        inbox.fail(cause);
      }
    };
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Batch<LogItem>> output) {
    List<Message> messages = inbox.poll();
    if (messages == null) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    requireNonNull(started).lease().renewIfExpired();
    started.backfills().reconcile();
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
    reading.lease().renew();
    reading.backfills().forgetVisible();
    LogSplit split = reading.cursor().snapshot(reading.timeline(), acknowledged);
    acknowledger.checkpointed(
        checkpoint, new Covered(split.position().lsn(), split.definitions(), split.backfills()));
    return List.of(split);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    acknowledger.completed(checkpoint);
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    opened.forEach(IOUtils::closeQuietly);
  }
}
