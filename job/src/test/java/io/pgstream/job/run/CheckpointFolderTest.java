package io.pgstream.job.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.stream.Home;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a kill can leave among the checkpoints. */
class CheckpointFolderTest {
  @TempDir Path root;

  private CheckpointFolder folder() {
    return new CheckpointFolder(new org.apache.flink.core.fs.Path(root.toUri()));
  }

  private Path file(String folder, String name) throws IOException {
    return Files.createFile(Files.createDirectories(root.resolve(folder)).resolve(name));
  }

  @Test
  void onlyCheckpointsAfterTheLatestAreDeletedAsUnfinished() throws IOException {
    try (OutputStream out = Files.newOutputStream(file("savepoint-a", "_metadata"))) {
      Checkpoints.storeCheckpointMetadata(new CheckpointMetadata(9, List.of(), List.of()), out);
    }
    for (String name : List.of("chk-8", "chk-10", "chk-10.kept", "shared", "savepoint-b")) {
      file(name, "state");
    }

    folder().deleteUnfinished();

    assertThat(root.toFile().list())
        .containsExactlyInAnyOrder("chk-8", "chk-10.kept", "shared", "savepoint-a", "savepoint-b");
  }

  @Test
  void nothingIsDeletedBesideADamagedCheckpoint() throws IOException {
    Path damaged = file("chk-1", "_metadata");
    Path unfinished = file("chk-2", "state");
    assertThatThrownBy(folder()::deleteUnfinished).hasMessageContaining("chk-1 is damaged");
    assertThat(List.of(damaged, unfinished)).allMatch(Files::exists);
  }

  @Test
  void aClaimThatWasCutShortNamesNoOwner() throws IOException {
    Files.createFile(root.resolve(".home"));
    assertThat(folder().home()).isEmpty();
    folder().claim(new Home("a", "b"));
    assertThat(folder().home()).contains("a.b");
  }
}
