package io.pgstream.local.bench;

import io.pgstream.job.postgres.Database;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/**
 * How long a mirror takes to follow the drop of one of its ten partitions, while rows are written
 * to another.
 */
final class PartitionDrop {
  private static final int PARTITIONS = 10;
  private static final Pgstream MIRROR =
      new Pgstream("pgstream", "\"format\": \"row\"", "", true, null);
  private static final Duration PAUSE = Duration.ofMillis(50);

  private PartitionDrop() {}

  static Report report(Rig rig) throws Exception {
    int each = rig.plan().scaled(1_000_000);
    Backlog backlog = Backlog.existing(PARTITIONS * each);
    try (Database database = rig.newDatabase()) {
      Rig.progress("Filling a mirror of %s", backlog.describe());
      database.script(
          "create table t0 ("
              + Backlog.COLUMNS
              + ") partition by range (id); create table live partition of t0 for values from (minvalue) to (1)");
      for (int part = 0; part < PARTITIONS; part++) {
        database.script(
            String.format(
                Locale.ROOT,
                "create table p%d partition of t0 for values from (%d) to (%d)",
                part,
                part * each + 1,
                (part + 1) * each + 1));
      }
      backlog.write(database);
      Trial trial = rig.enter(MIRROR, database, backlog);
      try (Child child = trial.start();
          KafkaConsumer<byte[], byte[]> consumer = trial.consumer()) {
        while (!isInStep(database)) {
          child.requireAlive();
          TimeUnit.MILLISECONDS.sleep(10 * PAUSE.toMillis());
        }
        consumer.seekToEnd(consumer.assignment());
        consumer.position(trial.partition());
        return measure(
            database,
            child,
            consumer,
            each,
            new Report(
                "A mirror of " + backlog.describe() + " loses a tenth",
                "In step after, s",
                "Tombstones",
                "Rows read from the other partitions",
                "The slowest live event, s",
                "Peak MB"));
      }
    }
  }

  private static Report measure(
      Database database,
      Child child,
      KafkaConsumer<byte[], byte[]> consumer,
      int rows,
      Report report)
      throws IOException {
    long readBefore = rowsRead(database);
    long started = System.nanoTime();
    database.script("drop table p0");
    Deque<Long> written = new ArrayDeque<>();
    long slowestNanos = 0;
    long inStepNanos = 0;
    long tombstones = 0;
    for (int id = 0; inStepNanos == 0 || tombstones < rows || !written.isEmpty(); id--) {
      child.requireAlive();
      if (inStepNanos == 0) {
        database.script("insert into t0 (id) values (" + id + ")");
        written.add(System.nanoTime());
        inStepNanos = isInStep(database) ? System.nanoTime() - started : 0;
      }
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(PAUSE)) {
        if (record.value() == null) {
          tombstones++;
        } else {
          slowestNanos = Math.max(slowestNanos, System.nanoTime() - written.remove());
        }
      }
    }
    return report.row(
        "pgstream",
        Report.number("%.0f", inStepNanos / 1e9),
        Report.number("%,.0f", (double) tombstones),
        Report.number("%,.0f", (double) (rowsRead(database) - readBefore)),
        Report.number("%.1f", slowestNanos / 1e9),
        Report.number("%,.0f", child.peakMegabytes()));
  }

  private static boolean isInStep(Database database) {
    return database.is("select mirror = 'in step' from pgstream.subscription_status");
  }

  /** A session's figures show once it has ended, which the job's readers have by then. */
  private static long rowsRead(Database database) {
    return Long.parseLong(
        database.text(
            "select sum(seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes i where i.relid = t.relid)) from pg_stat_user_tables t where relname ~ '^p[1-9]$'"));
  }
}
