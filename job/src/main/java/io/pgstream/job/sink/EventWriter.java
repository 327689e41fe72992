package io.pgstream.job.sink;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.kafka.KafkaOutput;
import io.pgstream.job.kafka.Topics;
import io.pgstream.job.kafka.Transaction;
import io.pgstream.job.kafka.TransactionalWriter;
import io.pgstream.job.kafka.WriterState;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.util.IOUtils;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends each event, or a dead letter in its place. That is decided before sending, since a record
 * that the broker refuses ruins the whole transaction.
 */
@Internal
public final class EventWriter
    implements StatefulSinkWriter<Event, WriterState>, CommittingSinkWriter<Event, Transaction> {

  private static final Logger LOG = LoggerFactory.getLogger(EventWriter.class);

  private final TransactionalWriter kafka;
  private final Topics topics;
  private final DeadLetters deadLetters;

  /** The topics that have been written since the last checkpoint. */
  private final Map<String, Uuid> written = new HashMap<>();

  public EventWriter(
      KafkaOutput output, WriterInitContext context, Collection<WriterState> restored) {
    kafka = output.writer(context, restored);
    topics = kafka.topics();

    deadLetters =
        new DeadLetters(output.config(), topics, context.metricGroup().counter("deadLetters"));
  }

  @Override
  public void write(Event event, Context context) throws IOException, InterruptedException {
    String problem = event.failure();
    if (problem == null) {
      ProducerRecord<byte[], byte[]> record = Records.of(event);
      long size = Records.sizeOf(record);
      int partition = requireNonNullElse(event.partition(), 0);
      Topics.Topic topic = topics.find(event.topic(), size, event.key() != null, partition);
      problem = topic.problemWith(size, event.key() != null, partition);
      if (problem == null) {
        send(record, topic, context);
        return;
      }
    }
    ProducerRecord<byte[], byte[]> letter = deadLetters.inPlaceOf(event, problem);
    send(letter, topics.require(letter.topic()), context);
  }

  private void send(ProducerRecord<byte[], byte[]> record, Topics.Topic topic, Context context)
      throws IOException, InterruptedException {
    written.putIfAbsent(record.topic(), topic.id());
    kafka.write(record, context);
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
  public List<WriterState> snapshotState(long checkpoint) throws IOException {
    return kafka.snapshotState(checkpoint);
  }

  /** A failure to close a task that has failed would end the whole TaskManager. */
  @Override
  public void close() {
    IOUtils.closeQuietly(kafka);
  }
}
