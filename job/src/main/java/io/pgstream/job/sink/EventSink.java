package io.pgstream.job.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.postgres.Run;
import io.pgstream.udfs.event.Event;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.sink.TwoPhaseCommittingStatefulSink;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.SupportsPostCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Writes events to Kafka, in one transaction per subtask and checkpoint. */
public final class EventSink
    implements TwoPhaseCommittingStatefulSink<Event, KafkaWriterState, Transaction>,
        SupportsPostCommitTopology<Transaction> {
  private static final long serialVersionUID = 1L;

  private static final Duration ADMIN_TIMEOUT = Duration.ofSeconds(30);

  private final KafkaConfig config;
  private final TransactionalIds ids;
  private final List<Run> runs;
  private final boolean recordsCommits;
  private final KafkaSink<ProducerRecord<byte[], byte[]>> kafka;

  /** The sink of a stream's own job, which tells the source what it has committed. */
  public static EventSink of(KafkaConfig config, Run run) {
    return new EventSink(config, List.of(run), "", true);
  }

  /**
   * One of a SQL job's sinks.
   *
   * @param runs the job's streams, as far as they are known
   * @param name tells it from the job's other sinks; empty for a stream's dead letters
   */
  public static EventSink unrecorded(KafkaConfig config, List<Run> runs, String name) {
    // Of fixed length, since Flink matches prefixes by their start.
    return new EventSink(
        config,
        runs,
        name.isEmpty() ? "" : "-sql-" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8)),
        false);
  }

  private EventSink(KafkaConfig config, List<Run> runs, String sink, boolean recordsCommits) {
    this.config = config;
    this.runs = List.copyOf(runs);
    this.recordsCommits = recordsCommits;
    ids = TransactionalIds.of(runs, sink);
    kafka =
        KafkaSink.<ProducerRecord<byte[], byte[]>>builder()
            .setKafkaProducerConfig(config.producer())
            .setRecordSerializer(new ReadyRecords())
            .setDeliveryGuarantee(
                config.exactlyOnce()
                    ? DeliveryGuarantee.EXACTLY_ONCE
                    : DeliveryGuarantee.AT_LEAST_ONCE)
            .setTransactionalIdPrefix(ids.prefix())
            // Flink's default takes a new id at each checkpoint, and the broker keeps each for a
            // week.
            .setTransactionNamingStrategy(TransactionNamingStrategy.POOLING)
            .build();
  }

  @Override
  public EventWriter createWriter(WriterInitContext context) {
    return restoreWriter(context, List.of());
  }

  @Override
  public EventWriter restoreWriter(WriterInitContext context, Collection<KafkaWriterState> state) {
    Broker broker = new Broker(config, ADMIN_TIMEOUT);
    return new EventWriter(
        new TransactionalWriter(kafka, context, state, ids, broker, config.exactlyOnce()),
        broker,
        config,
        context.metricGroup().counter("deadLetters"));
  }

  @Override
  public Committer<Transaction> createCommitter(CommitterInitContext context) {
    Broker broker = new Broker(config, ADMIN_TIMEOUT);
    return new CheckedCommitter(
        TransactionalWriter.committer(broker, ids, context.getTaskInfo()), broker, ids, runs);
  }

  @Override
  public void addPostCommitTopology(DataStream<CommittableMessage<Transaction>> committed) {
    // The committer reports to the writer in memory, so the two must share a slot.
    for (Transformation<?> step = committed.getTransformation();
        step.getOutputType() instanceof CommittableMessageTypeInfo
            && step.getCoLocationGroupKey() == null;
        step = step.getInputs().get(0)) {
      step.setCoLocationGroupKey(ids.prefix());
    }
    if (recordsCommits) {
      committed
          .global()
          .process(new CommitRecorder(runs.get(0)), Types.VOID)
          .name("Record commits")
          .uid("commits")
          .setParallelism(1);
    }
  }

  @Override
  public SimpleVersionedSerializer<Transaction> getCommittableSerializer() {
    return new Transaction.Serializer(kafka.getCommittableSerializer());
  }

  @Override
  public SimpleVersionedSerializer<KafkaWriterState> getWriterStateSerializer() {
    return kafka.getWriterStateSerializer();
  }
}
