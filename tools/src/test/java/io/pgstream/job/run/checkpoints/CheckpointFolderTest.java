package io.pgstream.job.run.checkpoints;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.postgres.runner.DeploymentId;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What kills, failed starts and replaced runs leave among the checkpoints. */
class CheckpointFolderTest {
  private Path root;
  private UUID runner;

  @BeforeEach
  void createFolder(@TempDir Path parent) throws IOException {
    root = Files.createDirectory(parent.resolve("stream-1"));
  }

  private CheckpointFolder folder() {
    return new CheckpointFolder(new org.apache.flink.core.fs.Path("file:" + root));
  }

  private Path file(String folder, String name) throws IOException {
    return Files.createFile(Files.createDirectories(root.resolve(folder)).resolve(name));
  }

  /** With a file of state beside its metadata. */
  private static Path snapshot(Path parent, String name, long number) throws IOException {
    Path folder = Files.createDirectories(parent.resolve(name));
    Files.writeString(folder.resolve("state"), parent.getFileName() + "/" + name);
    try (OutputStream out = Files.newOutputStream(folder.resolve("_metadata"))) {
      Checkpoints.storeCheckpointMetadata(
          new CheckpointMetadata(number, List.of(), List.of()), out);
    }
    return folder;
  }

  /** A run, and what its Flink does to files. */
  private final class Run {
    final UUID id = UUID.randomUUID();
    final RunCheckpoints checkpoints = folder().begin(List.of(id), any -> any.equals(runner));
    final Path path = Path.of(checkpoints.path().toUri());

    Run takeOver() {
      runner = id;
      return this;
    }

    /** Returns its state. */
    String checkpoint(long number) throws IOException {
      Path made = snapshot(path, "chk-" + number, number);
      FileUtils.deleteDirectory(path.resolve("chk-" + (number - 1)).toFile());
      FileUtils.deleteDirectory(path.resolve("restored").toFile());
      checkpoints.deleteSuperseded();
      return Files.readString(made.resolve("state"));
    }

    String restoredState() throws IOException {
      String from =
          checkpoints.settingsOver(new Configuration()).get(StateRecoveryOptions.SAVEPOINT_PATH);
      return Files.readString(Path.of(URI.create(from)).resolve("state"));
    }
  }

  @Test
  void aLateCheckpointOfAReplacedRunDeletesNothingOfItsSuccessorsAndNeverCounts()
      throws IOException {
    Run frozen = new Run().takeOver();
    String state = frozen.checkpoint(10);
    Run successor = new Run().takeOver();

    frozen.checkpoint(11);
    frozen.checkpoints.close();

    assertThat(successor.restoredState()).isEqualTo(state);
    assertThat(new Run().restoredState()).isEqualTo(state);
  }

  @Test
  void aStartThatNeverTookOverReplacesNobody() throws IOException {
    Run first = new Run().takeOver();
    first.checkpoint(10);
    Run killedAsItStarted = new Run();
    String state = first.checkpoint(11);
    assertThat(new Run().restoredState())
        .isEqualTo(state)
        .isNotEqualTo(killedAsItStarted.restoredState());
  }

  @Test
  void aRunThatWakesAfterARecoveryDoesNotCount() throws IOException {
    new Run().takeOver().checkpoint(1);
    Run frozen = new Run().takeOver();
    folder().setAside();
    String state = new Run().takeOver().checkpoint(1);
    frozen.checkpoint(2);
    assertThat(new Run().restoredState()).isEqualTo(state);
  }

  @Test
  void foldersDoNotPileUpWhileStartsFail() throws IOException {
    String state = new Run().takeOver().checkpoint(1);
    for (int i = 0; i < 5; i++) {
      new Run().checkpoints.close();
      new Run().takeOver();
    }
    assertThat(root.toFile().list()).hasSize(2);
    Run last = new Run().takeOver();
    assertThat(last.restoredState()).isEqualTo(state);
    last.checkpoint(2);
    assertThat(root.toFile().list()).hasSize(1);
  }

  @Test
  void anEarlierReleasesFilesStayUntilTheFirstCheckpointAndAUsersSavepointForGood()
      throws IOException {
    snapshot(root, "savepoint-own", 3);
    snapshot(root, "chk-8", 8);
    snapshot(root, "savepoint-a", 9);
    file("chk-10", "unfinished");
    Path shared = file("shared", "state");
    Run run = new Run().takeOver();
    run.checkpoints.deleteSuperseded();
    assertThat(run.restoredState()).endsWith("savepoint-a");
    assertThat(shared).exists();

    run.checkpoint(10);

    assertThat(root.toFile().listFiles())
        .containsExactlyInAnyOrder(root.resolve("savepoint-own").toFile(), run.path.toFile());
  }

  @Test
  void checkpointsShareNoFiles() throws IOException {
    Configuration given = new Configuration().set(CheckpointingOptions.FILE_MERGING_ENABLED, true);
    given.addAll(new Run().checkpoints.settingsOver(given));
    assertThat(given.get(CheckpointingOptions.FILE_MERGING_ENABLED)).isFalse();
  }

  @Test
  void nothingIsDeletedBesideADamagedCheckpoint() throws IOException {
    Path damaged = file("chk-1", "_metadata");
    Path unfinished = file("chk-2", "state");
    assertThatThrownBy(Run::new).hasMessageContaining("chk-1 is damaged");
    assertThat(List.of(damaged, unfinished)).allMatch(Files::exists);
  }

  @Test
  void aRunThatEndsLeavesItsSuccessorsMarkAndAStartClearsADeadRuns() throws Exception {
    DeploymentId deploymentId = new DeploymentId("a", "b");
    Path dead = file(".", ".running-a.b-pid1-1-x");
    AutoCloseable frozen = folder().occupy(deploymentId);
    AutoCloseable successor = folder().occupy(deploymentId);
    frozen.close();
    assertThat(folder().isOccupiedByAnother(new DeploymentId("c", "d"))).isTrue();
    assertThat(dead).doesNotExist();
    successor.close();
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void aClaimThatWasCutShortNamesNoOwner() throws IOException {
    Files.createFile(root.resolve(".home"));
    assertThat(folder().deploymentId()).isEmpty();
    folder().claim(new DeploymentId("a", "b"));
    assertThat(folder().deploymentId()).contains("a.b");
  }
}
