package io.pgstream.job.sink;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.postgres.Run;
import io.pgstream.udfs.event.Event;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.sink.TwoPhaseCommittingStatefulSink;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPostCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Writes events to Kafka, in one transaction per subtask and checkpoint. Its state is KafkaSink's.
 */
public final class EventSink
    implements TwoPhaseCommittingStatefulSink<Event, KafkaWriterState, KafkaCommittable>,
        SupportsPostCommitTopology<KafkaCommittable> {
  private static final long serialVersionUID = 1L;

  private final KafkaConfig config;
  private final TransactionalIds ids;
  private final @Nullable Run run;
  private final KafkaSink<ProducerRecord<byte[], byte[]>> kafka;

  /** The sink of a stream's own job, which tells the source what it has committed. */
  public static EventSink of(KafkaConfig config, Run run) {
    return new EventSink(config, TransactionalIds.of(run), run);
  }

  /** One of a SQL job's sinks. */
  public static EventSink unrecorded(KafkaConfig config, TransactionalIds ids) {
    return new EventSink(config, ids, null);
  }

  private EventSink(KafkaConfig config, TransactionalIds ids, @Nullable Run run) {
    this.config = config;
    this.run = run;
    this.ids = ids;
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
    return new EventWriter(
        () -> kafka.restoreWriter(context, state),
        config,
        context.metricGroup().counter("deadLetters"));
  }

  @Override
  public Committer<KafkaCommittable> createCommitter(CommitterInitContext context) {
    return new CheckedCommitter(kafka.createCommitter(context), config, ids);
  }

  @Override
  public void addPostCommitTopology(DataStream<CommittableMessage<KafkaCommittable>> committed) {
    kafka.addPostCommitTopology(committed);
    if (run != null) {
      committed
          .global()
          .process(new CommitRecorder(run), Types.VOID)
          .name("Record commits")
          .uid("commits")
          .setParallelism(1);
    }
  }

  @Override
  public SimpleVersionedSerializer<KafkaCommittable> getCommittableSerializer() {
    return kafka.getCommittableSerializer();
  }

  @Override
  public SimpleVersionedSerializer<KafkaWriterState> getWriterStateSerializer() {
    return kafka.getWriterStateSerializer();
  }
}
