package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.CheckpointFiles;
import io.pgstream.local.fixture.Logged;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A quiet stream takes fewer checkpoints, and only while it is quiet. */
class QuietIT {
  @AutoClose final TestStream stream = TestStream.installed().withTable();
  private final CheckpointFiles checkpoints = CheckpointFiles.of(stream);

  private void startUntilQuiet() {
    try (Logged log = Logged.info("io.pgstream.job.source.LogEnumerator")) {
      stream.start().events();
      Wait.until("quiet", () -> log.messages().contains("Stream " + stream.id + " is quiet."));
    }
  }

  /** A quiet stream takes one a second, however fast the machine is. */
  private void awaitFrequentCheckpoints() {
    Wait.until(
        "three checkpoints within a second of writes",
        () -> {
          long began = System.nanoTime();
          long before = checkpoints.last();
          stream.sql("insert into t select coalesce(max(id), 0) + 1 from t");
          Wait.until("three checkpoints", () -> checkpoints.last() >= before + 3);
          return System.nanoTime() - began < TimeUnit.SECONDS.toNanos(1);
        });
  }

  @Test
  void aQuietStreamKeepsCheckpointingWhateverTheClusterSetsForBacklogs() {
    stream.flink("execution.checkpointing.interval-during-backlog", "1h");
    startUntilQuiet();
    long last = checkpoints.last();
    // Two may have been on their way.
    Wait.until("a checkpoint at rest", () -> checkpoints.last() > last + 2);
    assertThat(stream.sql("insert into t values (1)").event().get("new.id")).isEqualTo("1");
    awaitFrequentCheckpoints();
  }

  @Test
  void aFailoverWhileItIsQuietDoesNotLeaveTheCheckpointsRare() throws IOException {
    try (Logged log = Logged.info("io.pgstream.job.source.LogReader")) {
      startUntilQuiet();
      // A file where a checkpoint's folder belongs fails the whole job, enumerator and all.
      Files.createFile(checkpoints.folderOf(checkpoints.last() + 3));
      Wait.until(
          "the restart",
          () ->
              log.messages().stream()
                  .anyMatch(line -> line.matches("Stream " + stream.id + " .* restored .*")));
    }
    awaitFrequentCheckpoints();
  }
}
