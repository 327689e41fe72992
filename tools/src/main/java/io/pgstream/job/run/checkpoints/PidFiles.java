package io.pgstream.job.run.checkpoints;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.runner.DeploymentId;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * The running jobs that use a local checkpoint folder. Each leaves a file there that names its
 * process.
 */
final class PidFiles {
  private static final String PREFIX = ".running-";

  private PidFiles() {}

  static AutoCloseable enter(Path folder, DeploymentId deploymentId) throws IOException {
    try (DirectoryStream<Path> marks =
        Files.newDirectoryStream(folder, PREFIX + deploymentId + "*")) {
      for (Path mark : marks) {
        if (!TemporaryFiles.hasLiveOwner(String.valueOf(mark.getFileName()))) {
          Files.deleteIfExists(mark);
        }
      }
    }
    Path mark = folder.resolve(PREFIX + deploymentId + TemporaryFiles.tag() + UUID.randomUUID());
    Files.writeString(mark, nameOf(ProcessHandle.current()));
    return () -> Files.deleteIfExists(mark);
  }

  /** One of the same home does not count: the stream's lock in Postgres decides between those. */
  static boolean hasOtherThan(Path folder, DeploymentId deploymentId) {
    if (!Files.isDirectory(folder)) {
      return false;
    }
    try (DirectoryStream<Path> marks = Files.newDirectoryStream(folder, PREFIX + "*")) {
      for (Path mark : marks) {
        if (!String.valueOf(mark.getFileName()).startsWith(PREFIX + deploymentId)
            && namesLiveProcess(mark)) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      throw new PgstreamException("Cannot read " + folder + ". Check that this user may.", e);
    }
  }

  /** Whether the process that the file's content names is alive. */
  private static boolean namesLiveProcess(Path mark) throws IOException {
    String name = Files.readString(mark);
    return ProcessHandle.allProcesses().anyMatch(process -> nameOf(process).equals(name));
  }

  /** With its start, since the system gives a process id out again. */
  private static String nameOf(ProcessHandle process) {
    return process.pid() + " " + process.info().startInstant().map(String::valueOf).orElse("");
  }
}
