package io.pgstream.local.bench;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.install.Installer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * What capture costs the application: one client runs pgbench's default transaction, which writes a
 * row in each of four tables. No job runs, since it would take from the same cores.
 */
final class WriteCost {
  private static final int ACCOUNTS = 100_000;

  private static final String TABLES =
      """
      create table accounts (id int primary key, balance int default 0, filler char(84) default '');
      create table tellers (id int primary key, balance int default 0);
      create table branches (id int primary key, balance int default 0);
      create table history (teller int, account int, delta int, at timestamp);
      insert into accounts select generate_series(1, %d);
      insert into tellers select generate_series(1, 10);
      insert into branches values (1);
      analyze
      """
          .formatted(ACCOUNTS);

  private record Cost(double rate, double logBytes) {}

  private WriteCost() {}

  static Report report(Rig rig) {
    measure(rig, "none"); // So that the first to count does not warm the client up.
    Map<String, List<Cost>> results = new LinkedHashMap<>();
    for (int round = 0; round < rig.plan().rounds(); round++) {
      for (String capture : List.of("none", "wal", "trigger")) {
        Cost cost = measure(rig, capture);
        Rig.progress("capture %s: %,.0f transactions a second", capture, cost.rate());
        results.computeIfAbsent(capture, name -> new ArrayList<>()).add(cost);
      }
    }
    double free = Report.median(requireNonNull(results.get("none")), Cost::rate);
    Report report =
        new Report(
            "Cost to the application, by capture",
            "Transactions a second",
            "Range",
            "Of none",
            "Log bytes each");
    results.forEach(
        (capture, runs) ->
            report.row(
                capture,
                Report.number("%,.0f", Report.median(runs, Cost::rate)),
                Report.range(runs, Cost::rate),
                Report.number("%.0f%%", 100 * Report.median(runs, Cost::rate) / free),
                Report.number("%,.0f", Report.median(runs, Cost::logBytes))));
    return report;
  }

  private static Cost measure(Rig rig, String capture) {
    int count = rig.plan().scaled(15_000);
    try (Database database = rig.newDatabase()) {
      database.script(TABLES);
      if (!capture.equals("none")) {
        new Installer(database, 1).install();
        database.execute(
            """
            insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name, capture)
            select name, 1, 'ALL', 'public', name, ? from unnest('{accounts,tellers,branches,history}'::text[]) name
            """,
            capture);
      }
      transact(database, count / 3);
      String from = database.text("select pg_current_wal_lsn()");
      long started = System.nanoTime();
      transact(database, count);
      return new Cost(
          count * 1e9 / (System.nanoTime() - started),
          Double.parseDouble(database.text("select pg_current_wal_lsn() - ?::pg_lsn", from))
              / count);
    }
  }

  private static void transact(Database database, int count) {
    Random random = new Random(count);
    for (int i = 0; i < count; i++) {
      int account = 1 + random.nextInt(ACCOUNTS);
      int teller = 1 + random.nextInt(10);
      int delta = random.nextInt(-5000, 5001);
      database.transaction(
          () -> {
            database.execute(
                "update accounts set balance = balance + ? where id = ?", delta, account);
            database.text("select balance from accounts where id = ?", account);
            database.execute(
                "update tellers set balance = balance + ? where id = ?", delta, teller);
            database.execute("update branches set balance = balance + ? where id = 1", delta);
            database.execute("insert into history values (?, ?, ?, now())", teller, account, delta);
          });
    }
  }
}
