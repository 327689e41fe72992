package io.pgstream.job.sink.kafka;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** What a subtask of the sink keeps in a checkpoint, in the Kafka connector's own form. */
@Internal
public record WriterState(KafkaWriterState kafka) {
  record Serializer(SimpleVersionedSerializer<KafkaWriterState> connector)
      implements SimpleVersionedSerializer<WriterState> {
    @Override
    public int getVersion() {
      return connector.getVersion();
    }

    @Override
    public byte[] serialize(WriterState state) throws IOException {
      return connector.serialize(state.kafka);
    }

    @Override
    public WriterState deserialize(int version, byte[] bytes) throws IOException {
      return new WriterState(connector.deserialize(version, bytes));
    }
  }
}
