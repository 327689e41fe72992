package io.pgstream.job.source;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.pipeline.wire.Batch;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.postgres.ServerText;
import io.pgstream.job.postgres.install.Installer;
import io.pgstream.job.postgres.pgoutput.Message;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.store.ReplicationSlot;
import io.pgstream.job.postgres.store.Store;
import io.pgstream.job.postgres.store.StreamRow;
import io.pgstream.job.source.backfill.Backfills;
import io.pgstream.job.source.log.CurrentCatalog;
import io.pgstream.job.source.log.GapCheck;
import io.pgstream.job.source.log.LogCursor;
import io.pgstream.job.source.log.LogSplit;
import io.pgstream.job.source.log.Timeline;
import io.pgstream.job.source.transport.DecodingOptions;
import io.pgstream.job.source.transport.LogFeed;
import io.pgstream.job.source.transport.MessageQueue;
import io.pgstream.job.source.transport.SlotConnection;
import io.pgstream.job.source.upkeep.Acknowledgement;
import io.pgstream.job.source.upkeep.Acknowledger;
import io.pgstream.job.source.upkeep.CheckpointedPosition;
import io.pgstream.job.source.upkeep.RecordedDefinitions;
import io.pgstream.job.source.upkeep.RunnerLease;
import io.pgstream.job.source.upkeep.Upkeep;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Heartbeat;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.WantedLogItems;
import io.pgstream.udfs.format.StreamSettings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs on the task's thread, so a checkpoint always falls between two batches. */
final class LogReader implements SourceReader<Batch<LogItem>, LogSplit> {
  private record Started(
      RunnerLease lease,
      LogCursor cursor,
      Backfills backfills,
      int timeline,
      @Nullable QueryCompletion completion) {}

  private static final Logger LOG = LoggerFactory.getLogger(LogReader.class);

  private final JobRun run;
  private final Acknowledger acknowledger;
  private final StreamSettings settings;
  private final @Nullable TableSetup tables;
  private final Set<String> backfilledStates;
  private final WantedLogItems wanted;
  private final long heartbeatMillis;
  private final MetricGroup group;
  private final SourceMetrics metrics;
  private final IdleDetector idleDetector;
  private final MessageQueue queue = new MessageQueue();
  private final WatermarkClock clock = new WatermarkClock();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private @Nullable LogSplit restored;
  private @Nullable Started started;

  private volatile Lsn acknowledged = new Lsn(0);
  private volatile @Nullable RecordedDefinitions recorded;
  private long polls;
  private long lastHeartbeat;

  LogReader(
      JobRun run,
      Acknowledgement acknowledgement,
      StreamSettings settings,
      @Nullable TableSetup tables,
      IdleDetector idleDetector,
      SourceReaderMetricGroup group) {
    this.idleDetector = idleDetector;
    this.tables = tables;
    backfilledStates = tables == null ? Set.of() : tables.backfilledStates();
    this.settings = settings;
    this.group = group;
    // A SQL table has no place for the records that are no table's.
    wanted = tables == null ? settings.wantedLogItems() : WantedLogItems.NONE;
    heartbeatMillis = wanted.heartbeatMillis();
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
    if (use().isTemporary()) {
      opened.push(() -> Installer.removeTemporary(run.postgres(), run.streamId()));
    }
    Precondition.NOT_A_SYNCHRONOUS_STANDBY.require(control);
    Database replication = SlotConnection.connect(run);
    opened.push(replication::abort);
    boolean fromDelivered =
        tables != null
            && setUp(session -> tables.install(run, session, replication, restored != null));
    StreamRow stream = store.require();
    if (!stream.identity().equals(run.streamIdentity())) {
      throw PgstreamException.gap(
              run.streamId(), "another database now answers at " + run.postgres())
          .withoutRestart();
    }
    run.requireNotReplaced(control);
    Timeline timeline = Timeline.of(replication);
    LogSplit resumed =
        restored == null && fromDelivered
            ? LogSplit.deliveredOf(stream, store.deliveredDefinitions(), timeline)
            : GapCheck.resumeFrom(restored, stream);
    acknowledged = stream.delivered();
    GapCheck.verify(control, stream, resumed, timeline);
    LogSplit from = GapCheck.completed(resumed, stream, store);
    LogFeed feed =
        new LogFeed(
            replication,
            control,
            new DecodingOptions(run, store.publicationNames(), ServerText.of(control)),
            from.position().lsn(),
            queue);
    opened.push(feed);
    // Only now is the slot ours, so that nobody can move it between the check and the read.
    GapCheck.verify(control, stream, from, timeline);
    Set<String> backfilling =
        tables == null ? Set.of() : setUp(session -> tables.subscribe(run.store(session), from));
    run.claim(
        control,
        tables == null ? null : use() == TableSetup.Use.PEEK ? stream.script() : tables.script());
    LOG.info(
        "Stream {} reads {} from {}, change {}: {}.",
        run.streamId(),
        run.postgres(),
        from.position().lsn(),
        from.position().ordinal(),
        restored == null
            ? "its start"
            : resumed.equals(restored)
                ? "restored from a checkpoint"
                : "where it was recovered, which is later than the checkpoint");
    Backfills backfills =
        new Backfills(
            run,
            settings,
            control,
            from.backfills(),
            from.notYetVisible(),
            key -> tables != null && tables.isBackfilledKey(key),
            group,
            queue::fail);
    opened.push(backfills);
    group.gauge("unacknowledgedMs", acknowledger::waitingMillis);
    if (use() == TableSetup.Use.DURABLE) {
      store.noteNames(settings.defaultTopic(), settings.name());
    }
    acknowledger.readThrough(store.undeliveredSinceMillis());
    group.gauge(
        "oldestUndeliveredMs",
        () -> Math.max(0, System.currentTimeMillis() - acknowledger.undeliveredSince()));
    RunnerLease lease = new RunnerLease(run, control);
    opened.push(new Upkeep(lease, acknowledger, backfills, reportsTo(feed)));
    LogCursor cursor =
        new LogCursor(
            run.streamId(), from, CurrentCatalog.of(store.subscriptions()), backfills, wanted);
    started =
        new Started(
            lease,
            cursor,
            backfills,
            timeline.id(),
            tables != null && use().isTemporary()
                ? new QueryCompletion(tables, backfilling)
                : null);
  }

  private TableSetup.Use use() {
    return tables == null ? TableSetup.Use.DURABLE : tables.use();
  }

  /**
   * A step may wait long for the application's transactions. So it has a thread and a session of
   * its own, and a cancelled job can leave it. Trying again helps only after an outage.
   */
  private <T> T setUp(Function<Database, T> step) {
    Database session = Database.open(run.postgres());
    try {
      FutureTask<T> result = new FutureTask<>(() -> step.apply(session));
      new ExecutorThreadFactory("pgstream setup").newThread(result).start();
      return result.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("pgstream is stopping");
    } catch (ExecutionException e) {
      PgstreamException failure = new PgstreamException(PgstreamException.describe(e), e);
      throw Database.isOutage(e) ? failure : failure.withoutRestart();
    } finally {
      session.abort();
    }
  }

  private Upkeep.Reader reportsTo(LogFeed feed) {
    return new Upkeep.Reader() {
      @Override
      public void acknowledge(Lsn delivered) {
        acknowledged = delivered;
        feed.acknowledge(delivered);
      }

      @Override
      public Optional<ReplicationSlot.Usage> usage() {
        return feed.usage();
      }

      @Override
      public void observed(ReplicationSlot.Usage slot) {
        if (use() == TableSetup.Use.DURABLE) {
          feed.catchUpIfBehind(slot);
        }
        clock.serverTime(slot.logEnd(), slot.serverMillis());
        metrics.observed(slot);
        // So that the watermark moves.
        queue.nudge();
      }

      @Override
      public void recorded(RecordedDefinitions definitions) {
        recorded = definitions;
      }

      @Override
      public void fail(Throwable cause) {
        queue.fail(cause);
      }
    };
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Batch<LogItem>> output) {
    List<Message> messages = queue.poll();
    if (messages == null) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    requireNonNull(started).lease().renewIfExpired();
    started.backfills().reconcile();
    LogCursor cursor = started.cursor();
    QueryCompletion completion = started.completion();
    cursor.read(
        messages,
        batch -> {
          long committed = batch.items().get(batch.items().size() - 1).commit().millis();
          acknowledger.emitted(batch.items().get(0).commit().millis());
          idleDetector.recordSent();
          output.collect(batch, committed);
          metrics.emitted(batch, committed);
          clock.committedAt(committed);
          if (completion != null) {
            completion.emitted(batch);
          }
        });
    beatIfDue(output);
    idleDetector.reportIfIdle();
    metrics.readTo(cursor.lsn());
    clock
        .advance(cursor.lsn())
        .ifPresent(
            millis -> {
              output.emitWatermark(new Watermark(millis));
              metrics.watermark(millis);
              acknowledger.readThrough(millis);
            });
    if (completion == null) {
      return InputStatus.MORE_AVAILABLE;
    }
    // A temporary stream is never restored, so what it has read need not wait for a checkpoint.
    cover(++polls, cursor.snapshot(started.timeline(), acknowledged, backfilledStates));
    acknowledger.completed(polls);
    return completion.isReached(started.backfills().snapshot())
        ? InputStatus.END_OF_INPUT
        : InputStatus.MORE_AVAILABLE;
  }

  private void beatIfDue(ReaderOutput<Batch<LogItem>> output) {
    long now = System.currentTimeMillis();
    if (heartbeatMillis > 0 && now - lastHeartbeat >= heartbeatMillis) {
      lastHeartbeat = now;
      idleDetector.recordSent();
      output.collect(
          new Batch<>(0, List.of(), List.of(new Heartbeat(new Commit(0, now * 1000, 0, 0), 0))),
          now);
    }
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return queue.whenAvailable();
  }

  @Override
  public List<LogSplit> snapshotState(long checkpoint) {
    Started reading = requireNonNull(started);
    // With no checkpoint there is no commit, so a job that was replaced commits nothing more.
    reading.lease().renew();
    reading.backfills().forgetVisible();
    LogSplit split = reading.cursor().snapshot(reading.timeline(), acknowledged, backfilledStates);
    if (use() == TableSetup.Use.DURABLE) {
      cover(checkpoint, split);
    }
    RecordedDefinitions inRow = recorded;
    return List.of(
        inRow != null && inRow.covers(split.definitions(), split.position().lsn())
            ? split.withoutDefinitions()
            : split);
  }

  private void cover(long checkpoint, LogSplit split) {
    acknowledger.checkpointed(
        checkpoint,
        new CheckpointedPosition(
            split.position().lsn(),
            acknowledger.readThrough(),
            split.definitions(),
            split.backfills()));
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    if (use() == TableSetup.Use.DURABLE) {
      acknowledger.completed(checkpoint);
    }
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    opened.forEach(IOUtils::closeQuietly);
  }
}
