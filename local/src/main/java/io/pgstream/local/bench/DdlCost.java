package io.pgstream.local.bench;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.install.Installer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** What pgstream adds to a migration, as the number of subscribed tables grows. */
final class DdlCost {
  private static final int REPEATS = 20;

  /** A transaction can lock only so many tables. */
  private static final int BATCH = 500;

  private DdlCost() {}

  static Report report(Rig rig) {
    Report report =
        new Report(
            "DDL, by the number of subscribed tables",
            "Foreign key on another table, ms",
            "ADD COLUMN under 20 filters, ms",
            "Subscribing, CPU ms a table",
            "The job's look for DDL, ms");
    try (Database database = rig.newDatabase()) {
      database.script(
          "create table parent (id int primary key); create table other (id int); create table filtered (id int primary key, n int)");
      report.row("Without pgstream", foreignKey(rig, database), addColumn(rig, database), "", "");
      try (Database installer = Database.open(database.config())) {
        new Installer(installer, 1).install();
      }
      database.script(
          "insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name, when_clause) select 'f' || i, 1, 'ALL', 'public', 'filtered', 'new.n > ' || i from generate_series(1, 20) i");
      int subscribed = 0;
      for (int tables : IntStream.of(50, 500, 5000).map(rig.plan()::scaled).distinct().toArray()) {
        Rig.progress("Subscribing %d tables", tables);
        double cpuMillis = subscribe(database, subscribed, tables) / (tables - subscribed);
        subscribed = tables;
        report.row(
            Report.number("%,.0f", tables),
            foreignKey(rig, database),
            addColumn(rig, database),
            Report.number("%.1f", cpuMillis),
            median(rig, database, "select count(*) from pgstream.catalog_versions(1)", ""));
      }
    }
    return report;
  }

  /** Returns the milliseconds of CPU that the server's process spent on the subscriptions. */
  private static double subscribe(Database database, int from, int to) {
    ProcessHandle server =
        ProcessHandle.of(Long.parseLong(database.text("select pg_backend_pid()"))).orElseThrow();
    Duration spent = Duration.ZERO;
    for (int first = from; first < to; first += BATCH) {
      int end = Math.min(to, first + BATCH);
      database.script(
          IntStream.range(first, end)
              .mapToObj(
                  i ->
                      "create table t"
                          + i
                          + " (id bigint primary key, name text not null, total numeric, at timestamptz default now())")
              .collect(joining(";")));
      Duration before = server.info().totalCpuDuration().orElseThrow();
      database.execute(
          "insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name) select 'all', 1, 'ALL', 'public', 't' || i from generate_series(?, ?) i",
          first,
          end - 1);
      spent = spent.plus(server.info().totalCpuDuration().orElseThrow().minus(before));
    }
    return (double) spent.toMillis();
  }

  private static String foreignKey(Rig rig, Database database) {
    return median(
        rig,
        database,
        "alter table other add constraint fk foreign key (id) references parent; alter table other drop constraint fk",
        "");
  }

  private static String addColumn(Rig rig, Database database) {
    return median(
        rig, database, "alter table filtered add extra int", "alter table filtered drop extra");
  }

  private static String median(Rig rig, Database database, String timed, String undo) {
    List<Double> millis = new ArrayList<>();
    for (int run = 0; run < REPEATS * rig.plan().rounds(); run++) {
      long started = System.nanoTime();
      database.script(timed);
      millis.add((System.nanoTime() - started) / 1e6);
      database.script(undo);
    }
    return Report.number("%.1f", Report.median(millis, one -> one));
  }
}
