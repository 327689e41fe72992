package io.pgstream.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.pgstream.api.PgstreamSink;
import io.pgstream.api.PgstreamSource;
import io.pgstream.event.Event;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.runtime.operators.sink.CommitterOperatorFactory;
import org.apache.flink.streaming.runtime.operators.sink.SinkWriterOperatorFactory;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.apache.flink.util.IOUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FeatureUpdate;
import org.apache.kafka.clients.admin.UpdateFeaturesOptions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The sink's operators, driven by hand against a real broker, so that a crash can fall between any
 * two steps of a checkpoint. Below transaction version 2, as in Kafka 3, a commit leaves fewer
 * traces.
 */
class SinkRestoreIT {
  /** The state of the writer and of the committer, and how many events it covers. */
  private record Checkpoint(
      long id, OperatorSubtaskState writer, OperatorSubtaskState committer, int events) {}

  private static final class Task<C> implements AutoCloseable {
    final OneInputStreamOperatorTestHarness<Event, CommittableMessage<C>> writer;
    final OneInputStreamOperatorTestHarness<CommittableMessage<C>, CommittableMessage<C>> committer;

    <
            S extends
                org.apache.flink.api.connector.sink2.Sink<Event>
                    & org.apache.flink.api.connector.sink2.SupportsCommitter<C>>
        Task(S sink, Checkpoint from) throws Exception {
      var messages =
          CommittableMessageTypeInfo.of(sink::getCommittableSerializer).createSerializer(null);
      writer =
          new OneInputStreamOperatorTestHarness<>(new SinkWriterOperatorFactory<Event, C>(sink));
      committer =
          new OneInputStreamOperatorTestHarness<>(
              new CommitterOperatorFactory<>(sink, false, true));
      writer.setup(messages);
      committer.setup(messages);
      if (from != null) {
        committer.setRestoredCheckpointId(from.id());
        writer.setRestoredCheckpointId(from.id());
        committer.initializeState(from.committer());
        writer.initializeState(from.writer());
      }
      committer.open();
      writer.open();
    }

    Checkpoint snapshot(long id, int events) throws Exception {
      writer.prepareSnapshotPreBarrier(id);
      for (CommittableMessage<C> message : writer.extractOutputValues()) {
        committer.processElement(message, 0);
      }
      writer.getOutput().clear();
      return new Checkpoint(id, writer.snapshot(id, 0), committer.snapshot(id, 0), events);
    }

    @Override
    public void close() throws Exception {
      IOUtils.closeAll(writer, committer);
    }
  }

  @ParameterizedTest
  @ValueSource(shorts = {1, 2})
  void randomCrashesLoseAndDoubleNothingAndRaiseNoFalseGap(short transactionVersion)
      throws Exception {
    assumeTrue(
        transactionVersion == 2 || System.getenv("PGSTREAM_KAFKA_LIBS") == null,
        "another broker is tested as it is, since Kafka 3 has no version to choose");
    try (LocalKafka kafka = LocalKafka.start();
        Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.brokers()));
        TestStream stream = new TestStream(Servers.POSTGRES, kafka.brokers(), 4).install()) {
      if (transactionVersion < 2) {
        admin
            .updateFeatures(
                Map.of(
                    "transaction.version",
                    new FeatureUpdate(
                        transactionVersion, FeatureUpdate.UpgradeType.SAFE_DOWNGRADE)),
                new UpdateFeaturesOptions())
            .all()
            .get();
        Wait.until(
            "the downgrade",
            () ->
                admin
                        .describeFeatures()
                        .featureMetadata()
                        .get()
                        .finalizedFeatures()
                        .get("transaction.version")
                        .maxVersionLevel()
                    == 1);
      }
      stream.set("kafka", "properties", Json.parse("{\"linger.ms\": 0, \"retry.backoff.ms\": 5}"));
      Random random = new Random(Long.getLong("seed", 1));
      PgstreamSink sink = sinkOfANewRun(stream);
      Checkpoint completed = null;
      long id = 0;
      for (int crashes = 12; crashes >= 0; crashes--) {
        if (random.nextInt(3) == 0) {
          sink = sinkOfANewRun(stream);
        }
        int events = completed == null ? 0 : completed.events();
        try (Task<?> task = new Task<>(sink, completed)) {
          for (int steps = 2 + random.nextInt(5); steps > 0; steps--) {
            events += random.nextInt(5) == 0 ? 0 : write(task, stream, events);
            Checkpoint taken = task.snapshot(++id, events);
            boolean isTheEnd = crashes == 0 && steps == 1;
            // A checkpoint can fail, and word of its completion can be lost.
            if (isTheEnd || random.nextInt(steps == 1 ? 2 : 6) > 0) {
              completed = taken;
              if (isTheEnd || random.nextInt(5) > 0) {
                task.committer.notifyOfCompletedCheckpoint(id);
              }
            }
          }
          write(task, stream, events);
        }
      }
      assertThat(stream.consumers().catchUp())
          .extracting(Received::value)
          .isEqualTo(IntStream.range(0, completed.events()).mapToObj(String::valueOf).toList());
    }
  }

  private static PgstreamSink sinkOfANewRun(TestStream stream) {
    Map<String, String> options = stream.config().options();
    PgstreamSource source = PgstreamSource.builder().setAll(options).build();
    // As its reader would.
    stream.sql("update pgstream.streams set runs = runs + 1");
    return PgstreamSink.builder().setAll(options).setSource(source).build();
  }

  private static int write(Task<?> task, TestStream stream, int number) throws Exception {
    long before = stream.consumers().written().values().stream().mapToLong(end -> end).sum();
    task.writer.processElement(
        Event.of(stream.topic, null, String.valueOf(number).getBytes(UTF_8)), 0);
    Wait.until(
        "the record",
        () -> stream.consumers().written().values().stream().mapToLong(end -> end).sum() > before);
    return 1;
  }
}
