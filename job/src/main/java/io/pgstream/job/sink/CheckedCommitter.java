package io.pgstream.job.sink;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.error.PgstreamException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.connector.kafka.sink.internal.FlinkKafkaInternalProducer;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * KafkaSink logs a commit that Kafka refuses, and goes on. But Kafka refuses alike a transaction
 * that is already committed, which is usual after a restore, and one that expired, whose events are
 * lost. This asks the broker which it was.
 *
 * <p>It assumes that a transactional id is used again only after its transaction has committed,
 * which holds because any other outcome stops the job here, and because a job with stale state
 * opens no producer: see {@link EventWriter}.
 */
final class CheckedCommitter implements Committer<KafkaCommittable> {
  private static final int LAST_EPOCHS = Short.MAX_VALUE - 4;

  private final Committer<KafkaCommittable> kafka;
  private final KafkaConfig config;
  private final TransactionalIds ids;

  CheckedCommitter(Committer<KafkaCommittable> kafka, KafkaConfig config, TransactionalIds ids) {
    this.ids = ids;
    this.kafka = kafka;
    this.config = config;
  }

  @Override
  public void commit(Collection<CommitRequest<KafkaCommittable>> requests)
      throws IOException, InterruptedException {
    List<CommitRequest<KafkaCommittable>> refused = new ArrayList<>();
    kafka.commit(
        requests.stream()
            .<CommitRequest<KafkaCommittable>>map(request -> new Watched(request, refused))
            .toList());
    for (CommitRequest<KafkaCommittable> request : refused) {
      if (!ids.isFromBeforeRecovery(request.getCommittable().getTransactionalId())) {
        try (Broker broker = new Broker(config, Duration.ofSeconds(30))) {
          requireCommitted(broker, request.getCommittable());
        }
      }
      request.signalAlreadyCommitted();
    }
  }

  private void requireCommitted(Broker broker, KafkaCommittable transaction) {
    String id = transaction.getTransactionalId();
    TransactionDescription now;
    try {
      now = broker.await(broker.admin().describeTransactions(List.of(id)).description(id));
    } catch (PgstreamException e) {
      if (e.getCause() instanceof TransactionalIdNotFoundException) {
        throw forgotten(id);
      }
      throw e;
    }
    int epochs = now.producerEpoch() - transaction.getEpoch();
    if (now.producerId() != transaction.getProducerId()) {
      // An id gets a new producer when its epochs run out, and when it has expired.
      if (transaction.getEpoch() < LAST_EPOCHS) {
        throw forgotten(id);
      }
      epochs = now.producerEpoch();
    }
    // Any further epoch means that the id was used again.
    if (epochs <= epochsOfAnAbort(broker)
        && Set.of(
                TransactionState.PREPARE_ABORT,
                TransactionState.COMPLETE_ABORT,
                TransactionState.PREPARE_EPOCH_FENCE)
            .contains(now.state())) {
      throw gap(
          "the Kafka transaction " + id + " expired or was aborted before it could be committed");
    }
    if (now.state() == TransactionState.ONGOING) {
      // The crashed job had used the id again. KafkaSink takes that for the transaction in the
      // checkpoint and leaves it open, which would hold up consumers until it timed out.
      abort(id, now);
    }
  }

  /** Fencing would leave no trace of the abort, which a newer checkpoint may yet have to notice. */
  private void abort(String id, TransactionDescription open) {
    Properties settings = config.producer();
    settings.put("key.serializer", ByteArraySerializer.class);
    settings.put("value.serializer", ByteArraySerializer.class);
    try (var producer = new FlinkKafkaInternalProducer<byte[], byte[]>(settings, id)) {
      producer.resumeTransaction(open.producerId(), (short) open.producerEpoch());
      producer.abortTransaction();
    }
  }

  /** Kafka 4.0 can take two (KAFKA-19367). Share groups came with 4.1, which takes one. */
  private static int epochsOfAnAbort(Broker broker) {
    return broker
            .await(broker.admin().describeFeatures().featureMetadata())
            .supportedFeatures()
            .containsKey("share.version")
        ? 1
        : 2;
  }

  private RuntimeException forgotten(String id) {
    return gap("Kafka no longer knows whether the transaction " + id + " was committed");
  }

  private RuntimeException gap(String finding) {
    return PgstreamException.gap(
            ids.generations().size() > 1 ? "Each stream of this job" : "The stream", finding)
        .withoutRestart();
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(kafka);
  }

  private record Watched(
      CommitRequest<KafkaCommittable> request, List<CommitRequest<KafkaCommittable>> refused)
      implements CommitRequest<KafkaCommittable> {
    @Override
    public void signalFailedWithKnownReason(Throwable reason) {
      refused.add(request);
    }

    @Override
    public KafkaCommittable getCommittable() {
      return request.getCommittable();
    }

    @Override
    public int getNumberOfRetries() {
      return request.getNumberOfRetries();
    }

    @Override
    public void signalFailedWithUnknownReason(Throwable reason) {
      if (ExceptionUtils.findThrowable(reason, InvalidPidMappingException.class).isPresent()) {
        refused.add(request);
      } else {
        request.signalFailedWithUnknownReason(reason);
      }
    }

    @Override
    public void retryLater() {
      request.retryLater();
    }

    @Override
    public void updateAndRetryLater(KafkaCommittable committable) {
      request.updateAndRetryLater(committable);
    }

    @Override
    public void signalAlreadyCommitted() {
      request.signalAlreadyCommitted();
    }
  }
}
