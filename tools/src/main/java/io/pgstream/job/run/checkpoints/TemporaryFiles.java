package io.pgstream.job.run.checkpoints;

import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/**
 * Puts this process's id into the names of its temporary files. A start then deletes only what a
 * dead process left, and never what belongs to a frozen predecessor or to a successor.
 */
@Internal
public final class TemporaryFiles {
  private static final Pattern TAG = Pattern.compile("-pid(\\d{1,18})-\\d+-");

  private TemporaryFiles() {}

  /** To follow a name's prefix, and to be followed by something unique. */
  public static String tag() {
    return tagOf(ProcessHandle.current());
  }

  public static boolean hasLiveOwner(String name) {
    Matcher tag = TAG.matcher(name);
    return tag.find()
        && ProcessHandle.of(Long.parseLong(tag.group(1)))
            .filter(process -> tagOf(process).equals(tag.group()))
            .isPresent();
  }

  /** Includes the start time, since the system reuses process ids. */
  private static String tagOf(ProcessHandle process) {
    long start = process.info().startInstant().map(Instant::toEpochMilli).orElse(0L);
    return "-pid" + process.pid() + "-" + start + "-";
  }
}
