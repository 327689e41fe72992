package io.pgstream.job.source;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.pgstream.job.pgoutput.Message;
import io.pgstream.job.postgres.Background;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.postgres.StreamRow;
import io.pgstream.job.wire.Batch;
import io.pgstream.udfs.change.Change;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Runs on the task's thread, so a checkpoint always falls between two batches. */
final class LogReader implements SourceReader<Batch<Change>, LogSplit> {
  private record Started(LogCursor cursor, LogFeed feed, Upkeep upkeep) {}

  private final Run run;
  private final Inbox inbox = new Inbox();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private @Nullable LogSplit restored;
  private @Nullable Started started;

  LogReader(Run run) {
    this.run = run;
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
    StreamRow stream = StreamRow.require(control, run.streamId());
    LogSplit from = Continuity.resumeFrom(restored, stream);
    Continuity.verify(control, stream, from);

    LogFeed feed = LogFeed.open(run, from.position().lsn(), inbox);
    opened.push(feed);
    // Only now is the slot ours, so that nobody can move it between the check and the read.
    Continuity.verify(control, stream, from);

    Upkeep upkeep = new Upkeep(run, control, feed::acknowledge);
    opened.push(Background.repeat("pgstream upkeep", Upkeep.INTERVAL, upkeep::step, inbox::fail));
    started =
        new Started(
            new LogCursor(run.streamId(), from, oids -> describeTypes(control, oids)),
            feed,
            upkeep);
  }

  private static String describeTypes(Database database, List<Integer> oids) {
    return database.text(
        "select pgstream.describe_types(?::oid[])",
        oids.stream().map(Integer::toUnsignedString).collect(joining(",", "{", "}")));
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Batch<Change>> output) {
    List<Message> messages = inbox.poll();
    if (messages == null) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    requireNonNull(started).cursor().read(messages, output::collect);
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return inbox.whenAvailable();
  }

  @Override
  public List<LogSplit> snapshotState(long checkpoint) {
    Started reading = requireNonNull(started);
    LogSplit split = reading.cursor().snapshot();
    reading.upkeep().checkpointed(checkpoint, split.position().lsn());
    return List.of(split);
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(opened);
  }
}
