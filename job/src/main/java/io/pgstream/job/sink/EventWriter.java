package io.pgstream.job.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.udfs.event.DeadLetter;
import io.pgstream.udfs.event.Event;
import io.pgstream.udfs.event.Header;
import io.pgstream.udfs.event.Route;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.connector.kafka.sink.TwoPhaseCommittingStatefulSink.PrecommittingStatefulSinkWriter;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.IOUtils;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends each event, or a dead letter in its place. That is decided before sending, since a record
 * that the broker refuses ruins the whole transaction.
 */
public final class EventWriter
    implements PrecommittingStatefulSinkWriter<Event, KafkaWriterState, Transaction> {
  /** At least what Kafka adds to a batch of one record, and to each header. */
  private static final int RECORD_OVERHEAD = 128;

  private static final int HEADER_OVERHEAD = 10;
  private static final Logger LOG = LoggerFactory.getLogger(EventWriter.class);

  private final TransactionalWriter kafka;
  private final Broker broker;
  private final String deadLetterTopic;
  private final boolean stops;

  private final Topics topics;
  private final Counter deadLetters;

  /** The topics that have been written since the last checkpoint. */
  private final Map<String, Uuid> written = new HashMap<>();

  EventWriter(TransactionalWriter kafka, Broker broker, KafkaConfig config, Counter deadLetters) {
    this.kafka = kafka;
    this.broker = broker;
    this.deadLetters = deadLetters;
    deadLetterTopic = config.deadLetterTopic();
    stops = config.stopsAtUndeliverable();
    topics = new Topics(broker);
  }

  @Override
  public void write(Event event, Context context) throws IOException, InterruptedException {
    Route route = event.route();
    String problem = route.failure();
    if (problem == null) {
      ProducerRecord<byte[], byte[]> record =
          record(route.topic(), route.key(), event.value(), route.headers(), event.id());
      long size = sizeOf(record);
      Topics.Topic topic = topics.find(route.topic(), size, route.key() != null);
      problem = topic.problemWith(size, route.key() != null);
      if (problem == null) {
        written.putIfAbsent(route.topic(), topic.id());
        kafka.write(record, context);
        return;
      }
    }
    if (stops) {
      throw stopAt(event, problem);
    }
    written.putIfAbsent(deadLetterTopic, topics.require(deadLetterTopic).id());
    kafka.write(deadLetter(event, problem), context);
  }

  private static RuntimeException stopAt(Event event, String problem) {
    // What follows the colon can quote a value.
    return new PgstreamException(
            "Event "
                + event.id()
                + (event.origin().subscription() == null
                    ? ""
                    : " of \"" + event.origin().subscription() + "\"")
                + " cannot be delivered ("
                + problem.split(":", 2)[0]
                + "). Mend its topic, or run with kafka.undeliverable: dead-letter to pass it.")
        .withoutRestart();
  }

  private ProducerRecord<byte[], byte[]> deadLetter(Event event, String problem) {
    deadLetters.inc();
    if (Long.bitCount(deadLetters.getCount()) == 1) {
      // The reason can quote a value, so it stays out of the log.
      LOG.warn(
          "Event {} cannot be delivered; topic {} has it and the reason. Dead letters so far: {}",
          event.id(),
          deadLetterTopic,
          deadLetters.getCount());
    }
    byte[] key = event.id().getBytes(UTF_8);
    long room =
        topics.require(deadLetterTopic).maxBytes()
            - sizeOf(record(deadLetterTopic, key, new byte[0], List.of(), event.id()));
    return record(
        deadLetterTopic, key, DeadLetter.of(event, problem, (int) room), List.of(), event.id());
  }

  private static ProducerRecord<byte[], byte[]> record(
      String topic,
      byte @Nullable [] key,
      byte @Nullable [] value,
      List<Header> headers,
      String id) {
    ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, key, value);
    for (Header header : headers) {
      record.headers().add(header.name(), header.value());
    }
    record.headers().add(Route.ID_HEADER, id.getBytes(UTF_8));
    return record;
  }

  /** Before compression, which cannot be counted on. */
  private static long sizeOf(ProducerRecord<byte[], byte[]> record) {
    long size = RECORD_OVERHEAD + length(record.key()) + length(record.value());
    for (var header : record.headers()) {
      size += HEADER_OVERHEAD + 3L * header.key().length() + length(header.value());
    }
    return size;
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }

  @Override
  public void flush(boolean endOfInput) throws IOException, InterruptedException {
    kafka.flush(endOfInput);
    // Kafka commits a transaction whose topic is gone without a word.
    List<String> deleted = topics.deletedAmong(written);
    if (!deleted.isEmpty()) {
      // Flink's own line would say only that the checkpoint failed.
      String message =
          "The topic "
              + deleted.get(0)
              + " was deleted. It is created anew, and the events since the last checkpoint are sent again.";
      LOG.warn("{}", message);
      throw new PgstreamException(message);
    }
  }

  @Override
  public Collection<Transaction> prepareCommit() throws IOException, InterruptedException {
    Map<String, Uuid> used = Map.copyOf(written);
    written.clear();
    return kafka.prepareCommit(used);
  }

  @Override
  public List<KafkaWriterState> snapshotState(long checkpoint) throws IOException {
    return kafka.snapshotState(checkpoint);
  }

  /** A failure to close a task that has failed would end the whole TaskManager. */
  @Override
  public void close() {
    IOUtils.closeAllQuietly(kafka, broker);
  }
}
