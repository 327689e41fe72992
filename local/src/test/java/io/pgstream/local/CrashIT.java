package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.CheckpointFiles;
import io.pgstream.local.fixture.Copy;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The job as a process of its own, killed with SIGKILL. */
class CrashIT {
  @AutoClose final TestStream stream = TestStream.installed();

  @Test
  void aTransactionThatWasOpenAcrossTheCrashArrivesWhole() throws Exception {
    stream.sql("create table t (id int primary key)").subscribe("t").spawn();
    Database open = stream.connect();
    open.script("begin; insert into t select generate_series(1, 100)");
    stream.sql("insert into t values (0)");
    assertThat(stream.changes()).containsExactly("INSERT null {'id':0}");
    stream.awaitAcknowledged();
    stream.kill();
    stream.start();
    open.script("commit");
    assertThat(stream.events())
        .extracting(event -> event.get("new.id"))
        .isEqualTo(IntStream.rangeClosed(1, 100).mapToObj(String::valueOf).toList());
  }

  @Test
  void aKillInTheMiddleOfACopyLosesNothing() throws Exception {
    stream.sql("create table t (id int primary key)").subscribe("t");
    Copy.into(stream.database(), "t", IntStream.range(0, 200_000).mapToObj(String::valueOf));
    stream.spawn();
    List<Received> events = new ArrayList<>();
    Wait.until("the first commit", () -> events.addAll(stream.consumers().poll()));
    stream.kill();
    assertThat(stream.consumers().written().values())
        .as("the kill fell inside the COPY")
        .allMatch(end -> end < 200_000);
    stream.start();
    events.addAll(stream.events());
    assertThat(events.stream().map(Received::key).toList())
        .isEqualTo(IntStream.range(0, 200_000).mapToObj(id -> "{\"id\":" + id + "}").toList());
  }

  @Test
  void threeKillsUnderLoadAtParallelismThreeLoseDoubleAndReorderNothing() throws Exception {
    Servers.ADMIN.createTopics(List.of(new NewTopic(stream.topic, 4, (short) 1))).all().get();
    stream.flink("parallelism.default", 3).flink("execution.checkpointing.interval", "150ms");
    Workload load = stream.closes(new Workload(stream, 1));
    Random random = new Random(1);
    List<Received> events = new ArrayList<>();
    for (int kill = 0; kill < 3; kill++) {
      stream.spawn();
      long written = load.rowsWritten() + 500 + random.nextInt(1500);
      int delivered = events.size() + 1500;
      Wait.until(
          "progress",
          () ->
              events.addAll(stream.consumers().poll())
                  && events.size() > delivered
                  && load.rowsWritten() > written);
      stream.kill();
    }
    load.close();
    stream.start();
    events.addAll(stream.events());
    load.verify(events);
  }

  @Test
  void consumersGoOnAtOnceAfterACrashWithOpenTransactionsAndARescale() throws Exception {
    stream
        .sql("create table t (id int primary key)")
        .subscribe("t", "metadata", "{\"topic\": \"$topic.routed\"}");
    stream.flink("parallelism.default", 3).start().events();
    stream.stop();
    // A pause this long holds back even the first checkpoint.
    stream
        .flink("execution.checkpointing.interval", "10min")
        .flink("execution.checkpointing.min-pause", "10min")
        .spawn();
    stream.sql("insert into t select generate_series(1, 100)").awaitOpenTransactions(3);
    stream.kill();

    stream
        .flink("execution.checkpointing.interval", "50ms")
        .flink("execution.checkpointing.min-pause", "0s");
    // The transactions would time out after 15 minutes, long after this test had given up.
    assertThat(stream.flink("parallelism.default", 1).start().events())
        .extracting(Received::key)
        .hasSize(100)
        .doesNotHaveDuplicates();
  }

  @Test
  void aCheckpointThatAKillCutShortIsClearedAway() throws Exception {
    stream.withTable().spawn();
    stream.events();
    stream.kill();
    CheckpointFiles checkpoints = CheckpointFiles.of(stream);
    long last = checkpoints.last();
    // Many, since Flink's error is about whichever is the next run's last.
    List<Path> unfinished = new ArrayList<>();
    for (int i = 1; i <= 100; i++) {
      Path folder = Files.createDirectories(checkpoints.folderOf(last + i));
      unfinished.add(Files.createFile(folder.resolve("._metadata.inprogress.1")));
    }

    Program run = stream.spawn();
    assertThat(stream.sql("insert into t values (1)").events()).hasSize(1);
    run.terminate();

    assertThat(run.err()).isEmpty();
    assertThat(unfinished).noneMatch(Files::exists);
  }

  @Test
  void sigtermCommitsWhatWasReadAndTheLogStaysQuiet() throws Exception {
    stream.sql("create table t (id int primary key)").subscribe("t");
    Program first =
        stream
            .flink("execution.checkpointing.interval", "10min")
            .flink("execution.checkpointing.min-pause", "10min")
            .spawn();
    stream.sql("insert into t values (1)").awaitOpenTransactions(1);
    first.terminate();
    assertThat(stream.consumers().catchUp())
        .extracting(Received::change)
        .containsExactly("INSERT null {'id':1}");

    Program second =
        stream
            .flink("execution.checkpointing.interval", "50ms")
            .flink("execution.checkpointing.min-pause", "0s")
            .spawn();
    assertThat(stream.sql("insert into t values (2)").changes())
        .containsExactly("INSERT null {'id':2}");
    stream.awaitAcknowledged();
    second.terminate();
    assertThat(first.err() + second.err()).isEmpty();
    assertThat(second.out()).hasLineCount(1);
    try (Stream<Path> kept = Files.walk(stream.checkpoints)) {
      assertThat(kept.filter(file -> file.endsWith("_metadata")))
          .as("old checkpoints are removed")
          .hasSizeBetween(1, 2);
    }
  }
}
