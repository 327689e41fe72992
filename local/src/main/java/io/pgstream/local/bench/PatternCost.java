package io.pgstream.local.bench;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.install.Installer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * What the README's pattern costs the server and the application, as the number of tables grows.
 */
final class PatternCost {
  /** A test holds the README to it. */
  static final String STATEMENT =
      """
      insert into pgstream.subscription_patterns
        (key, stream_id, operation, table_pattern, format, backfill, exclude_columns, metadata_extensions)
      values ('shop', 1, 'ALL', 'public\\..*', 'row', true, array['.*\\.password'],
              $$[{"json_path": "topic", "expression": "'cdc.' || tg_table_schema || '.' || tg_table_name"}]$$);
      """;

  /** A transaction can lock only so many tables. */
  private static final int BATCH = 500;

  private PatternCost() {}

  static Report report(Rig rig) {
    Report report =
        new Report(
            "The README's pattern, by the number of tables",
            "CPU, ms a table",
            "The backend's memory, MB",
            "The longest INSERT, ms");
    for (int tables : IntStream.of(100, 1000, 3000).map(rig.plan()::scaled).distinct().toArray()) {
      Rig.progress("Writing a pattern over %d tables", tables);
      try (Database application = rig.newDatabase();
          Database author = Database.openAsApplication(application.config())) {
        createTables(application, tables);
        try (Database installer = Database.open(application.config())) {
          new Installer(installer, 1).install();
        }
        measure(application, author, tables, report);
      }
    }
    return report;
  }

  private static void createTables(Database database, int count) {
    for (int first = 0; first < count; first += BATCH) {
      database.script(
          IntStream.range(first, Math.min(count, first + BATCH))
              .mapToObj(
                  "create table t%1$d (id bigserial primary key, name text, password text, total numeric, at timestamptz default now()); insert into t%1$d default values"
                      ::formatted)
              .collect(joining(";")));
    }
  }

  /**
   * Meanwhile the application inserts into one table after another, with a pause of a millisecond.
   */
  private static void measure(Database application, Database author, int tables, Report report) {
    String process = author.text("select pg_backend_pid()");
    ProcessHandle server = ProcessHandle.of(Long.parseLong(process)).orElseThrow();
    Duration before = server.info().totalCpuDuration().orElseThrow();
    CompletableFuture<Void> written = CompletableFuture.runAsync(() -> author.script(STATEMENT));
    long longestNanos = 0;
    long mostKilobytes = 0;
    for (int turn = 0; !written.isDone(); turn++) {
      long started = System.nanoTime();
      application.script("insert into t" + turn % tables + " default values");
      longestNanos = Math.max(longestNanos, System.nanoTime() - started);
      mostKilobytes = Math.max(mostKilobytes, privateKilobytes(application, process));
    }
    written.join();
    Duration spent = server.info().totalCpuDuration().orElseThrow().minus(before);
    report.row(
        Report.number("%,.0f", tables),
        Report.number("%.1f", (double) spent.toMillis() / tables),
        Report.number(
            "%.0f", Math.max(mostKilobytes, privateKilobytes(application, process)) / 1024.0),
        Report.number("%,.0f", longestNanos / 1e6));
  }

  /** Without the shared buffers. This query is also the pause. */
  private static long privateKilobytes(Database session, String process) {
    return Long.parseLong(
        session.text(
            "select substring(pg_read_file('/proc/' || ? || '/status') from 'RssAnon:\\s*(\\d+)') from pg_sleep(0.001)",
            process));
  }
}
