package io.pgstream.job.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.job.config.KafkaConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Events as Kafka's records. */
final class Records {
  /** At least what Kafka adds to a batch of one record, and to each header. */
  private static final int RECORD_OVERHEAD = 128;

  private static final int HEADER_OVERHEAD = 10;

  private Records() {}

  static ProducerRecord<byte[], byte[]> of(Event event, KafkaConfig config) {
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(
            config.inKafka(event.topic()),
            event.partition(),
            event.timestamp(),
            event.key(),
            event.value());
    for (Header header : event.headers()) {
      record.headers().add(header.name(), header.value());
    }
    record.headers().add(Header.ID, event.id().getBytes(UTF_8));
    return record;
  }

  /** Before compression, which cannot be counted on. */
  static long sizeOf(ProducerRecord<byte[], byte[]> record) {
    long size = RECORD_OVERHEAD + length(record.key()) + length(record.value());
    for (var header : record.headers()) {
      size += HEADER_OVERHEAD + 3L * header.key().length() + length(header.value());
    }
    return size;
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
