package io.pgstream.local;

import io.pgstream.local.fixture.Logged;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A quiet stream takes fewer checkpoints, and only while it is quiet. */
class QuietIT {
  @AutoClose final TestStream stream = TestStream.installed().withTable();
  private Path folder;

  private void startUntilQuiet() throws IOException {
    try (Logged log = Logged.info("io.pgstream.job.source.LogEnumerator")) {
      stream.start().events();
      Wait.until("quiet", () -> log.messages().contains("Stream " + stream.id + " is quiet."));
    }
    try (Stream<Path> files = Files.walk(stream.checkpoints)) {
      folder =
          files.filter(path -> path.endsWith("taskowned")).findFirst().orElseThrow().getParent();
    }
  }

  /** A quiet stream takes one a second, however fast the machine is. */
  private void awaitFrequentCheckpoints() {
    Wait.until(
        "three checkpoints within a second of writes",
        () -> {
          long began = System.nanoTime();
          long before = lastCheckpoint();
          stream.sql("insert into t select coalesce(max(id), 0) + 1 from t");
          Wait.until("three checkpoints", () -> lastCheckpoint() >= before + 3);
          return System.nanoTime() - began < TimeUnit.SECONDS.toNanos(1);
        });
  }

  private long lastCheckpoint() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(one -> Files.exists(one.resolve("_metadata")))
          .mapToLong(one -> Long.parseLong(one.getFileName().toString().substring(4)))
          .max()
          .orElse(0);
    }
  }

  @Test
  void aQuietStreamKeepsCheckpointingWhateverTheClusterSetsForBacklogs() throws IOException {
    stream.flink("execution.checkpointing.interval-during-backlog", "1h");
    startUntilQuiet();
    long last = lastCheckpoint();
    // Two may have been on their way.
    Wait.until("a checkpoint at rest", () -> lastCheckpoint() > last + 2);
    awaitFrequentCheckpoints();
  }

  @Test
  void aFailoverWhileItIsQuietDoesNotLeaveTheCheckpointsRare() throws IOException {
    try (Logged log = Logged.info("io.pgstream.job.source.LogReader")) {
      startUntilQuiet();
      // A file where a checkpoint's folder belongs fails the whole job, enumerator and all.
      Files.createFile(folder.resolve("chk-" + (lastCheckpoint() + 2)));
      Wait.until(
          "the restart",
          () ->
              log.messages().stream()
                  .anyMatch(line -> line.matches("Stream " + stream.id + " .* restored .*")));
    }
    awaitFrequentCheckpoints();
  }
}
