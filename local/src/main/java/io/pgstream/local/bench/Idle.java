package io.pgstream.local.bench;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** What a running job costs while nothing is written. */
final class Idle {
  private Idle() {}

  static Report report(Rig rig) throws Exception {
    Duration window = Duration.ofMillis(rig.plan().scaled(30_000));
    List<Double> shares = new ArrayList<>();
    try (Database database = rig.newDatabase()) {
      Backlog backlog = Backlog.of(1000, 1000);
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
      try (KafkaConsumer<byte[], byte[]> consumer = trial.consumer()) {
        if (consumer.poll(Duration.ofSeconds(10)).isEmpty()) {
          throw new PgstreamException(
              "The idle job had not sent its backlog. Use a larger --scale.");
        }
      }
    }
    return new Report("Idle", "Of one core")
        .row("pgstream", Report.number("%.1f%%", Report.median(shares, share -> share)));
  }
}
