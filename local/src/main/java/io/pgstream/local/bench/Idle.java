package io.pgstream.local.bench;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** What a running job costs while nothing is written. */
final class Idle {
  private static final int CHECKPOINTS_A_SECOND = 2;

  private Idle() {}

  static Report report(Rig rig) throws Exception {
    Duration window = Duration.ofMillis(rig.plan().scaled(30_000));
    Backlog backlog = Backlog.of(1000, 1000).over(rig.plan().scaled(2000));
    List<Double> shares = new ArrayList<>();
    long checkpointBytes;
    try (Database database = rig.newDatabase()) {
      backlog.createTables(database);
      Trial trial = rig.enter(Pgstream.PLAIN, database, backlog);
      backlog.write(database);
      try (Child child = trial.start()) {
        // The first minute is left out: the JVM is starting, and compiling.
        TimeUnit.NANOSECONDS.sleep(2 * window.toNanos());
        for (int round = 0; round < rig.plan().rounds(); round++) {
          double before = child.cpuSeconds();
          TimeUnit.NANOSECONDS.sleep(window.toNanos());
          child.requireAlive();
          shares.add(100_000 * (child.cpuSeconds() - before) / window.toMillis());
        }
      }
      checkpointBytes = checkpointBytes(trial);
      try (KafkaConsumer<byte[], byte[]> consumer = trial.consumer()) {
        if (consumer.poll(Duration.ofSeconds(10)).isEmpty()) {
          throw new PgstreamException(
              "The idle job had not sent its backlog. Use a larger --scale.");
        }
      }
    }
    return new Report(
            "Idle, with " + Report.number("%,.0f", backlog.tables()) + " subscriptions",
            "Of one core",
            "Range",
            "Checkpoints, kB a second")
        .row(
            "pgstream",
            Report.number("%.1f%%", Report.median(shares, share -> share)),
            Report.range(shares, share -> share),
            Report.number("%.1f", CHECKPOINTS_A_SECOND * checkpointBytes / 1000.0));
  }

  /** Of all that the job has left, which is its last checkpoint and at most one more. */
  private static long checkpointBytes(Trial trial) throws IOException {
    try (Stream<Path> files = Files.walk(trial.folder())) {
      return files
          .filter(file -> String.valueOf(file.getParent()).matches(".*/chk-\\d+"))
          .map(Path::toFile)
          .mapToLong(File::length)
          .sum();
    }
  }
}
