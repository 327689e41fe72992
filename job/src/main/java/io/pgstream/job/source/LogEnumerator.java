package io.pgstream.job.source;

import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.runner.RunnerLock;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * There is nothing to hand out: the reader restores its one split, or makes it from the stream's
 * row.
 */
@Internal
public final class LogEnumerator<S extends SourceSplit>
    implements SplitEnumerator<S, LogEnumerator.State> {
  public record State() {}

  public static final class StateSerializer implements SimpleVersionedSerializer<State> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(State state) {
      return new byte[0];
    }

    @Override
    public State deserialize(int version, byte[] bytes) {
      return new State();
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(LogEnumerator.class);

  private final JobRun run;
  private final SplitEnumeratorContext<S> context;
  private @Nullable AutoCloseable lock;
  private boolean isIdle;

  public LogEnumerator(JobRun run, SplitEnumeratorContext<S> context) {
    this.context = context;
    this.run = run;
  }

  /** The enumerator keeps the runner's lock, because it outlives the reader's restarts. */
  @Override
  public void start() {
    lock =
        RunnerLock.keep(
            run,
            replaced -> context.runInCoordinatorThread(() -> ExceptionUtils.rethrow(replaced)));
  }

  @Override
  public void handleSplitRequest(int subtask, @Nullable String host) {}

  @Override
  public void addSplitsBack(List<S> splits, int subtask) {}

  @Override
  public void addReader(int subtask) {}

  @Override
  public void handleSourceEvent(int subtask, SourceEvent event) {
    if (event instanceof IdleDetector.Changed changed) {
      setIdle(changed.isIdle());
    }
  }

  /** Flink's interval for a backlog is its only way to take checkpoints less often for a while. */
  private void setIdle(boolean now) {
    context.setIsProcessingBacklog(now);
    if (now != isIdle) {
      LOG.info("Stream {} {}.", run.streamId(), now ? "is quiet" : "sends again");
    }
    isIdle = now;
  }

  @Override
  public State snapshotState(long checkpoint) {
    return new State();
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(lock);
  }
}
