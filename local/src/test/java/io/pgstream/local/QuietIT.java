package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.CheckpointFiles;
import io.pgstream.local.fixture.Logged;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A running job tells Flink when its stream is quiet. IdleDetectorTest has the timing. */
class QuietIT {
  @AutoClose final Logged enumerator = Logged.info("io.pgstream.job.source.LogEnumerator");
  @AutoClose final TestStream stream = TestStream.installed().withTable();
  private final CheckpointFiles checkpoints = CheckpointFiles.of(stream);

  private long timesReported(String state) {
    return enumerator.messages().stream()
        .filter(("Stream " + stream.id + " " + state + ".")::equals)
        .count();
  }

  /** A slow start may count as quiet too, so this waits for the spell after the last event. */
  private void startUntilQuiet() {
    stream.start().events();
    Wait.until("quiet", () -> timesReported("is quiet") > timesReported("sends again"));
  }

  private void assertThatAWriteEndsTheQuiet() {
    long before = timesReported("sends again");
    assertThat(stream.sql("insert into t values (1)").next(1).get(0).get("new.id")).isEqualTo("1");
    Wait.until("the end of the quiet", () -> timesReported("sends again") > before);
  }

  @Test
  void aQuietStreamKeepsCheckpointingWhateverTheClusterSetsForBacklogs() {
    stream.flink("execution.checkpointing.interval-during-backlog", "1h");
    startUntilQuiet();
    long last = checkpoints.last();
    // Two may have been on their way.
    Wait.until("a checkpoint at rest", () -> checkpoints.last() > last + 2);
    assertThatAWriteEndsTheQuiet();
  }

  @Test
  void aWriteEndsTheQuietAfterAFailoverToo() throws IOException {
    startUntilQuiet();
    long before = timesReported("is quiet");
    // A file where a checkpoint's folder belongs fails the whole job, enumerator and all.
    Files.createFile(checkpoints.folderOf(checkpoints.last() + 3));
    Wait.until("the next enumerator's report", () -> timesReported("is quiet") > before);
    assertThatAWriteEndsTheQuiet();
  }
}
