package io.pgstream.job.run;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.stream.Home;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The running jobs that use a local checkpoint folder. Each leaves a file there that names its
 * process.
 */
final class Occupants {
  private static final String PREFIX = ".running-";

  private Occupants() {}

  static AutoCloseable enter(Path folder, Home home) throws IOException {
    Path mark = Files.writeString(folder.resolve(PREFIX + home), nameOf(ProcessHandle.current()));
    // A successor may have put its own name there.
    return () -> {
      if (Files.readString(mark).equals(nameOf(ProcessHandle.current()))) {
        Files.delete(mark);
      }
    };
  }

  /** One of the same home does not count: the stream's lock in Postgres decides between those. */
  static boolean hasOtherThan(Path folder, Home home) {
    if (!Files.isDirectory(folder)) {
      return false;
    }
    try (DirectoryStream<Path> marks = Files.newDirectoryStream(folder, PREFIX + "*")) {
      for (Path mark : marks) {
        String name = Files.readString(mark);
        if (!mark.endsWith(PREFIX + home)
            && ProcessHandle.allProcesses().anyMatch(process -> nameOf(process).equals(name))) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      throw new PgstreamException("Cannot read " + folder + ". Check that this user may.", e);
    }
  }

  /** With its start, since the system gives a process id out again. */
  private static String nameOf(ProcessHandle process) {
    return process.pid() + " " + process.info().startInstant().map(String::valueOf).orElse("");
  }
}
