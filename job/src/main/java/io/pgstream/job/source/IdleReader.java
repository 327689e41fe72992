package io.pgstream.job.source;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.pipeline.wire.Batch;
import io.pgstream.job.source.log.LogSplit;
import io.pgstream.udfs.change.LogItem;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;

/**
 * A slot has one reader, but the adaptive scheduler may give the source more subtasks. Each of the
 * others has this, which reads nothing. It does not end, since Flink would then end what follows
 * it.
 */
final class IdleReader implements SourceReader<Batch<LogItem>, LogSplit> {
  private final CompletableFuture<Void> never = new CompletableFuture<>();

  @Override
  public void start() {}

  @Override
  public InputStatus pollNext(ReaderOutput<Batch<LogItem>> output) {
    // Else windows would wait for this subtask's watermark.
    output.markIdle();
    return InputStatus.NOTHING_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return never;
  }

  /**
   * Never expected: Flink assigns restored splits from the first subtask on, and there is only one.
   */
  @Override
  public void addSplits(List<LogSplit> splits) {
    throw new PgstreamException(
            "Flink gave the stream's position to a subtask that does not read. Restore with the source's parallelism at 1.")
        .withoutRestart();
  }

  @Override
  public List<LogSplit> snapshotState(long checkpoint) {
    return List.of();
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {}
}
