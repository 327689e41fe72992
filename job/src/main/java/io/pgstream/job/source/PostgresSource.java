package io.pgstream.job.source;

import io.pgstream.job.stream.JobRun;
import io.pgstream.job.upkeep.Acknowledgement;
import io.pgstream.job.wire.Batch;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.format.StreamSettings;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Reads one slot: tables, outbox and definitions, in commit order. Only its first subtask reads.
 */
@Internal
public final class PostgresSource implements Source<Batch<LogItem>, LogSplit, LogEnumerator.State> {
  private static final long serialVersionUID = 1L;

  private final JobRun run;

  private final Acknowledgement acknowledgement;

  private final StreamSettings settings;

  public PostgresSource(JobRun run, Acknowledgement acknowledgement, StreamSettings settings) {
    this.settings = settings;
    this.acknowledgement = acknowledgement;
    this.run = run;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Batch<LogItem>, LogSplit> createReader(SourceReaderContext context) {
    if (context.getIndexOfSubtask() > 0) {
      return new IdleReader();
    }
    return new LogReader(run, acknowledgement, settings, context.metricGroup());
  }

  public JobRun run() {
    return run;
  }

  public boolean waitsForTheSink() {
    return acknowledgement == Acknowledgement.AFTER_THE_SINK;
  }

  public StreamSettings settings() {
    return settings;
  }

  @Override
  public SplitEnumerator<LogSplit, LogEnumerator.State> createEnumerator(
      SplitEnumeratorContext<LogSplit> context) {
    return new LogEnumerator<>(run, context);
  }

  @Override
  public SplitEnumerator<LogSplit, LogEnumerator.State> restoreEnumerator(
      SplitEnumeratorContext<LogSplit> context, LogEnumerator.State state) {
    return createEnumerator(context);
  }

  @Override
  public SimpleVersionedSerializer<LogSplit> getSplitSerializer() {
    return new LogSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<LogEnumerator.State> getEnumeratorCheckpointSerializer() {
    return new LogEnumerator.StateSerializer();
  }
}
