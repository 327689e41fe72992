package io.pgstream.job.source;

import io.pgstream.job.postgres.Run;
import io.pgstream.job.wire.Batch;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.StreamSettings;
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
public final class PostgresSource implements Source<Batch<Change>, LogSplit, LogEnumerator.State> {
  private static final long serialVersionUID = 1L;

  private final Run run;

  private final Acknowledgement acknowledgement;

  private final StreamSettings settings;

  public PostgresSource(Run run, Acknowledgement acknowledgement, StreamSettings settings) {
    this.settings = settings;
    this.acknowledgement = acknowledgement;
    this.run = run;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Batch<Change>, LogSplit> createReader(SourceReaderContext context) {
    if (context.getIndexOfSubtask() > 0) {
      return new IdleReader();
    }
    return new LogReader(run, acknowledgement, settings, context.metricGroup());
  }

  public StreamSettings settings() {
    return settings;
  }

  @Override
  public SplitEnumerator<LogSplit, LogEnumerator.State> createEnumerator(
      SplitEnumeratorContext<LogSplit> context) {
    return new LogEnumerator(run, context);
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
