package io.pgstream.local.bench;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.Database;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** What a running job costs while nothing is written. */
final class Idle {
  private record Checkpoint(long number, long bytes) {}

  private Idle() {}

  static Report report(Rig rig) throws Exception {
    Duration window = Duration.ofMillis(rig.plan().scaled(30_000));
    Backlog backlog = Backlog.of(1000, 1000).over(rig.plan().scaled(2000));
    List<Double> shares = new ArrayList<>();
    double checkpointRate;
    try (Database database = rig.newDatabase()) {
      backlog.createTables(database);
      Trial trial = rig.enter(Pgstream.PLAIN, database, backlog);
      backlog.write(database);
      try (Child child = trial.start()) {
        // The first minute is left out: the JVM is starting, and compiling.
        TimeUnit.NANOSECONDS.sleep(2 * window.toNanos());
        long first = latestCheckpoint(trial).number();
        for (int round = 0; round < rig.plan().rounds(); round++) {
          double before = child.cpuSeconds();
          TimeUnit.NANOSECONDS.sleep(window.toNanos());
          child.requireAlive();
          shares.add(100_000 * (child.cpuSeconds() - before) / window.toMillis());
        }
        Checkpoint last = latestCheckpoint(trial);
        checkpointRate =
            (double) last.bytes() * (last.number() - first) / window.toMillis() / shares.size();
      }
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
            Report.number("%.1f", checkpointRate));
  }

  /** The latest that is complete, by the file that Flink writes last. */
  private static Checkpoint latestCheckpoint(Trial trial) throws IOException {
    while (true) {
      try (Stream<Path> files = Files.walk(trial.folder())) {
        Path folder =
            files
                .filter(file -> file.endsWith("_metadata"))
                .findAny()
                .orElseThrow()
                .resolveSibling("");
        try (Stream<Path> parts = Files.list(folder)) {
          return new Checkpoint(
              Long.parseLong(String.valueOf(folder.getFileName()).substring("chk-".length())),
              parts.mapToLong(part -> part.toFile().length()).sum());
        }
      } catch (UncheckedIOException | NoSuchFileException replacedMeanwhile) {
        Thread.onSpinWait();
      }
    }
  }
}
