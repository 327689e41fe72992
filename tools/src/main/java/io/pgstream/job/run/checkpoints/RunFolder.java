package io.pgstream.job.run.checkpoints;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;

/**
 * One run's part of a {@link CheckpointFolder}: a copy of the snapshot that it resumed from, its
 * checkpoints, and the savepoint that it stops with. A run's Flink knows no other path, so one that
 * wakes after it was replaced can write and delete only here.
 *
 * @param number above that of every folder that was there when the run started
 */
record RunFolder(Path path, long number) {
  /** The name is never used again, not even after {@code recover} has set all folders aside. */
  private static final Pattern NAME = Pattern.compile("run-(\\d{1,18})-\\p{XDigit}{8}");

  private static final String RESTORED = "restored";

  /**
   * The run's id in each of its streams. A folder that a replaced run's Flink has created anew
   * lacks this file, and so never counts.
   */
  private static final String RUN_IDS_FILE = "run-ids";

  /** Postgres remembers only the latest runner. */
  private static final String TOOK_OVER_FILE = "took-over";

  /** The newest first. */
  static List<RunFolder> allIn(Path parent) throws IOException {
    List<RunFolder> all = new ArrayList<>();
    for (FileStatus entry : Snapshots.list(parent)) {
      Matcher name = NAME.matcher(entry.getPath().getName());
      if (name.matches()) {
        all.add(new RunFolder(entry.getPath(), Long.parseLong(name.group(1))));
      }
    }
    all.sort(Comparator.comparingLong(RunFolder::number).reversed());
    return all;
  }

  static RunFolder create(Path parent, long number, List<UUID> runIds, Optional<Path> snapshot)
      throws IOException {
    String name = "run-" + number + "-" + UUID.randomUUID().toString().substring(0, 8);
    RunFolder folder = new RunFolder(new Path(parent, name), number);
    try {
      if (snapshot.isPresent()) {
        Snapshots.copy(snapshot.get(), new Path(folder.path, RESTORED));
      }
      folder.write(RUN_IDS_FILE, runIds.stream().map(UUID::toString).collect(joining("\n")));
      return folder;
    } catch (IOException e) {
      folder.delete();
      throw e;
    }
  }

  /**
   * Whether the run has become a stream's runner, after which earlier runs' checkpoints no longer
   * count. A start that failed before that has replaced nobody.
   */
  boolean tookOver(Predicate<UUID> isRunner) throws IOException {
    return has(RUN_IDS_FILE)
        && (has(TOOK_OVER_FILE) || hasOwnSnapshot() || runIds().stream().anyMatch(isRunner));
  }

  void recordTakeOver() throws IOException {
    write(TOOK_OVER_FILE, "");
  }

  boolean hasOwnSnapshot() throws IOException {
    for (FileStatus entry : Snapshots.list(path)) {
      if (entry.isDir()
          && !entry.getPath().getName().equals(RESTORED)
          && Snapshots.isComplete(entry.getPath())) {
        return true;
      }
    }
    return false;
  }

  Optional<Path> latest() throws IOException {
    return Snapshots.latestIn(path);
  }

  void delete() throws IOException {
    // First, so that a folder which a kill leaves half deleted does not count.
    path.getFileSystem().delete(new Path(path, RUN_IDS_FILE), false);
    path.getFileSystem().delete(path, true);
  }

  private List<UUID> runIds() throws IOException {
    try (InputStream in = path.getFileSystem().open(new Path(path, RUN_IDS_FILE))) {
      // A kill can cut the last line short.
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.matches("[-\\p{XDigit}]{36}"))
          .map(UUID::fromString)
          .toList();
    }
  }

  private boolean has(String file) throws IOException {
    return path.getFileSystem().exists(new Path(path, file));
  }

  private void write(String file, String text) throws IOException {
    try (OutputStream out =
        path.getFileSystem().create(new Path(path, file), FileSystem.WriteMode.OVERWRITE)) {
      out.write(text.getBytes(UTF_8));
    }
  }
}
