package io.pgstream.job.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.udfs.json.JsonBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** Reads a topic's committed events from its beginning, in no consumer group. */
@Internal
public final class TopicReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(200);

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final String topic;

  public TopicReader(KafkaConfig kafka, String topic) {
    Properties properties = kafka.client();
    properties.put("isolation.level", "read_committed");
    properties.put("auto.offset.reset", "earliest");
    properties.put("allow.auto.create.topics", "false");
    properties.put("enable.auto.commit", "false");
    properties.putIfAbsent("fetch.max.wait.ms", "100");
    consumer =
        new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    this.topic = topic;
  }

  /** The committed records that the topic has now. */
  long count() {
    List<TopicPartition> partitions = partitions();
    if (partitions.isEmpty()) {
      return 0;
    }
    consumer.assign(partitions);
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
    long count = 0;
    while (ends.entrySet().stream()
        .anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
      count += consumer.poll(POLL).count();
    }
    return count;
  }

  private List<TopicPartition> partitions() {
    return consumer.partitionsFor(topic).stream()
        .map(info -> new TopicPartition(topic, info.partition()))
        .toList();
  }

  public boolean topicExists() {
    return !consumer.partitionsFor(topic).isEmpty();
  }

  /** What has arrived, after a short wait. The topic and its partitions may appear at any time. */
  public Iterable<ConsumerRecord<byte[], byte[]>> poll() throws InterruptedException {
    List<TopicPartition> partitions = partitions();
    if (partitions.isEmpty()) {
      TimeUnit.MILLISECONDS.sleep(POLL.toMillis());
      return List.of();
    } else if (partitions.size() != consumer.assignment().size()) {
      consumer.assign(partitions);
    }
    return consumer.poll(POLL);
  }

  /** The record as one line of JSON, with its key and headers. */
  public static String withMetadata(ConsumerRecord<byte[], byte[]> record) {
    JsonBuffer out = new JsonBuffer().raw('{');
    out.field("topic").string(record.topic()).field("partition").number(record.partition());
    out.field("offset").number(record.offset()).field("key").string(text(record.key()));
    out.field("headers").raw('{');
    record.headers().forEach(header -> out.field(header.key()).string(text(header.value())));
    return out.raw('}').field("value").raw(value(record)).raw('}').toString();
  }

  public static String value(ConsumerRecord<byte[], byte[]> record) {
    return String.valueOf(text(record.value()));
  }

  private static @Nullable String text(byte @Nullable [] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  @Override
  public void close() {
    consumer.close();
  }
}
