package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.sink.CommitRecorder;
import io.pgstream.job.sink.kafka.Transaction;
import io.pgstream.local.fixture.Logged;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import java.util.Set;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.ProcessOperator;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CommitRecorderIT {
  @AutoClose final TestStream stream = TestStream.installed();
  @AutoClose final Logged logged = new Logged(CommitRecorder.class);

  private OneInputStreamOperatorTestHarness<CommittableMessage<Transaction>, Void> recorder()
      throws Exception {
    JobRun run = stream.nextRun();
    run.claim(stream.database(), null);
    var recorder =
        new OneInputStreamOperatorTestHarness<>(new ProcessOperator<>(new CommitRecorder(run)));
    recorder.open();
    return recorder;
  }

  @Test
  void aLostConnectionIsAWarningButAStopWhileConnectingIsNot() throws Exception {
    ServerSocket silent = stream.closes(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    stream.set("postgres", "url", "postgresql://127.0.0.1:" + silent.getLocalPort() + "/silent");
    Set<Thread> others = Thread.getAllStackTraces().keySet();
    Thread writer;
    try (var recorder = recorder()) {
      writer =
          Thread.getAllStackTraces().keySet().stream()
              .filter(t -> t.getName().startsWith("pgstream commits") && !others.contains(t))
              .findAny()
              .orElseThrow();
      recorder.processElement(new CommittableSummary<>(0, 1, 1, 0, 0), 0);
      silent.accept().close();
      stream.closes(silent.accept());
      assertThat(logged.messages()).singleElement().asString().contains("cannot be acknowledged");
    }
    writer.join();
    assertThat(logged.messages()).hasSize(1);
  }

  @Test
  void aCheckpointThatOnlySomeSubtasksCommittedIsNotRecorded() throws Exception {
    var recorder = stream.closes(recorder());
    recorder.processElement(new CommittableSummary<>(0, 2, 1, 0, 0), 0);
    recorder.processElement(new CommittableSummary<>(0, 2, 2, 0, 0), 0);
    recorder.processElement(new CommittableSummary<>(1, 2, 1, 0, 0), 0);
    Wait.until(
        "a record",
        () -> stream.is("select committed_checkpoint is not null from pgstream.streams"));
    assertThat(stream.text("select committed_checkpoint from pgstream.streams")).isEqualTo("1");

    recorder.processElement(new CommittableSummary<>(1, 2, 2, 1, 0), 0);
    recorder.processElement(
        new CommittableWithLineage<>(
            new Transaction(new KafkaCommittable(1, (short) 0, "id", null), Map.of(), true), 2, 1),
        0);
    Wait.until(
        "the second", () -> stream.is("select committed_checkpoint = 2 from pgstream.streams"));
  }
}
