package io.pgstream.job.sink.kafka;

import io.pgstream.job.PgstreamException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.kafka.common.Uuid;

/**
 * A Kafka transaction that has all its records and awaits its commit.
 *
 * @param topics the id that each of its topics had. A topic that is created anew has another.
 * @param idIsReserved false only in version 1 of the stored form; see {@link
 *     ReusedTransactionalIds}
 */
@Internal
public record Transaction(KafkaCommittable kafka, Map<String, Uuid> topics, boolean idIsReserved) {
  String id() {
    return kafka.getTransactionalId();
  }

  /** Version 1 is the Kafka connector's own form, which version 2 has at its end. */
  record Serializer(SimpleVersionedSerializer<KafkaCommittable> connector)
      implements SimpleVersionedSerializer<Transaction> {
    @Override
    public int getVersion() {
      return 2;
    }

    @Override
    public byte[] serialize(Transaction transaction) throws IOException {
      DataOutputSerializer out = new DataOutputSerializer(256);
      out.writeBoolean(transaction.idIsReserved);
      out.writeInt(transaction.topics.size());
      for (Map.Entry<String, Uuid> topic : transaction.topics.entrySet()) {
        out.writeUTF(topic.getKey());
        out.writeUTF(topic.getValue().toString());
      }
      SimpleVersionedSerialization.writeVersionAndSerialize(connector, transaction.kafka, out);
      return out.getCopyOfBuffer();
    }

    @Override
    public Transaction deserialize(int version, byte[] bytes) throws IOException {
      if (version == 1) {
        return new Transaction(connector.deserialize(version, bytes), Map.of(), false);
      } else if (version > getVersion()) {
        throw PgstreamException.laterCheckpoint();
      }
      DataInputDeserializer in = new DataInputDeserializer(bytes);
      boolean idIsReserved = in.readBoolean();
      Map<String, Uuid> topics = new HashMap<>();
      for (int left = in.readInt(); left > 0; left--) {
        topics.put(in.readUTF(), Uuid.fromString(in.readUTF()));
      }
      return new Transaction(
          SimpleVersionedSerialization.readVersionAndDeSerialize(connector, in),
          topics,
          idIsReserved);
    }
  }
}
