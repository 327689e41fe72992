package io.pgstream.api;

import io.pgstream.event.Event;
import io.pgstream.job.config.FlinkSettings;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.config.Settings;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.kafka.KafkaOutput;
import io.pgstream.job.kafka.Transaction;
import io.pgstream.job.kafka.WriterState;
import io.pgstream.job.sink.CommitRecorder;
import io.pgstream.job.sink.EventWriter;
import io.pgstream.job.stream.JobRun;
import io.pgstream.job.submit.Submission;
import java.util.Collection;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPostCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes events to Kafka exactly once. It creates missing topics, sends a dead letter for what
 * Kafka would refuse, and stops at a gap if a transaction was lost. An instance is for one
 * submission of one job.
 */
@PublicEvolving
public final class PgstreamSink
    implements Sink<Event>,
        SupportsWriterState<Event, WriterState>,
        SupportsCommitter<Transaction>,
        SupportsPostCommitTopology<Transaction> {
  private static final long serialVersionUID = 1L;

  private final KafkaOutput kafka;

  /** The run whose source waits to hear of this sink's commits. */
  private final @Nullable JobRun waiting;

  private PgstreamSink(KafkaOutput kafka, @Nullable JobRun waiting) {
    this.kafka = kafka;
    this.waiting = waiting;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Needs {@code kafka.brokers}, and a source or a name. */
  @PublicEvolving
  public static final class Builder extends OptionsBuilder<Builder> {
    private @Nullable PgstreamSource source;
    private String name = "";

    private Builder() {}

    @Override
    Builder self() {
      return this;
    }

    /**
     * Makes its transactions the stream's, so that {@code pgstream recover} mends a gap in them,
     * and a copy of the database cannot disturb them.
     */
    public Builder setSource(PgstreamSource origin) {
      source = origin;
      return this;
    }

    /**
     * Tells this sink from the source's others, or with no source from all that write to the same
     * Kafka. Its transactional ids are made from it, so it must stay the same.
     */
    public Builder setName(String unique) {
      name = unique;
      return this;
    }

    /** Connects to Kafka, and fails unless it may write to {@code kafka.topic}. */
    public PgstreamSink build() {
      Settings settings = settings("PgstreamSink");
      if (source == null && name.isEmpty()) {
        throw new PgstreamException(
            "PgstreamSink: its transactions need a name of their own. Call setSource or setName.");
      }
      KafkaConfig config = Submission.checkKafka(KafkaConfig.of(settings, settings.topic()));
      // A SQL script's sink belongs to all of the script's streams.
      List<JobRun> runs =
          source != null
              ? List.of(source.addSink(name))
              : Submission.with(submission -> List.copyOf(submission.runs()));
      return new PgstreamSink(
          new KafkaOutput(config, runs, name),
          source != null && source.hasSingleSink() ? runs.get(0) : null);
    }
  }

  @Internal
  @Override
  public EventWriter createWriter(WriterInitContext context) {
    return restoreWriter(context, List.of());
  }

  @Internal
  @Override
  public EventWriter restoreWriter(WriterInitContext context, Collection<WriterState> state) {
    return new EventWriter(kafka, context, state);
  }

  @Internal
  @Override
  public Committer<Transaction> createCommitter(CommitterInitContext context) {
    return kafka.committer(context);
  }

  @Internal
  @Override
  public void addPostCommitTopology(DataStream<CommittableMessage<Transaction>> committed) {
    ReadableConfig flink = committed.getExecutionEnvironment().getConfiguration();
    FlinkSettings.requireSafe(flink);
    FlinkSettings.requireCommitsInTime(flink, kafka.config());
    kafka.coLocate(committed);
    if (waiting != null) {
      committed
          .global()
          .process(new CommitRecorder(waiting), Types.VOID)
          .name("Record commits")
          .uid("commits")
          .setParallelism(1);
    }
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<Transaction> getCommittableSerializer() {
    return kafka.transactionSerializer();
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<WriterState> getWriterStateSerializer() {
    return kafka.stateSerializer();
  }
}
