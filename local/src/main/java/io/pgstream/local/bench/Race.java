package io.pgstream.local.bench;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.postgres.Database;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Contenders drain one backlog in turn, round after round, each from a slot of its own. */
final class Race {

  private Race() {}

  /** Each contender's runs by its name, and the ceilings' if those are asked for. */
  static Map<String, List<Drain>> run(
      Rig rig, Backlog backlog, List<Contender> contenders, boolean withCeiling) throws Exception {
    return run(rig, backlog, contenders, withCeiling, rig.plan().rounds());
  }

  /** One run in a database of its own. */
  static Drain alone(Rig rig, Backlog backlog, Contender contender) throws Exception {
    return requireNonNull(run(rig, backlog, List.of(contender), false, 1).get(contender.name()))
        .get(0);
  }

  private static Map<String, List<Drain>> run(
      Rig rig, Backlog backlog, List<Contender> contenders, boolean withCeiling, int rounds)
      throws Exception {
    Map<String, List<Drain>> results = new LinkedHashMap<>();
    try (Database database = rig.newDatabase()) {
      backlog.createTables(database);
      Rig.progress("Writing %s", backlog.describe());
      if (backlog.isExisting()) {
        backlog.write(database);
      }
      List<Trial> trials = new ArrayList<>();
      for (int round = 0; round < rounds; round++) {
        for (Contender contender : contenders) {
          trials.add(rig.enter(contender, database, backlog));
        }
      }
      Ceiling.prepare(database, backlog);
      if (!backlog.isExisting()) {
        backlog.write(database);
      }
      String end = database.text("select pg_current_wal_lsn()");
      Iterator<Trial> next = trials.iterator();
      for (int round = 0; round < rounds; round++) {
        for (Ceiling ceiling : Ceiling.values()) {
          if (withCeiling && rig.plan().includes(ceiling.title)) {
            results
                .computeIfAbsent(ceiling.title, name -> new ArrayList<>())
                .add(ceiling.drain(database, backlog, end));
          }
        }
        for (Contender contender : contenders) {
          results
              .computeIfAbsent(contender.name(), name -> new ArrayList<>())
              .add(Drain.of(next.next()));
        }
      }
    }
    return results;
  }

  static Report report(Rig rig, String title, Backlog backlog, List<Contender> contenders)
      throws Exception {
    Map<String, List<Drain>> results = run(rig, backlog, contenders, !backlog.isExisting());
    double debezium =
        fastest(
            results,
            Debezium.AT_LEAST_ONCE.name(),
            Debezium.EXACTLY_ONCE.name(),
            Debezium.TWO_THREADS.name(),
            Debezium.TRANSFORMING.name());
    Report report =
        new Report(
            title + ": " + backlog.describe(),
            "A second",
            "Range",
            "× Debezium",
            "× Flink CDC",
            "Of the reader",
            "CPU s",
            "Peak MB");
    results.forEach(
        (name, runs) -> {
          Drain median = Drain.median(runs);
          report
              .rate(name, median.rate())
              .row(
                  name,
                  Report.number("%,.0f", median.rate()),
                  Report.range(runs, Drain::rate),
                  Report.number("%.1f", median.rate() / debezium),
                  Report.number("%.1f", median.rate() / fastest(results, new FlinkCdc().name())),
                  Report.number(
                      "%.0f%%", 100 * median.rate() / fastest(results, Ceiling.READER.title)),
                  Report.number("%.1f", median.cpuSeconds()),
                  Report.number("%,.0f", median.peakMegabytes()));
        });
    return report;
  }

  private static double fastest(Map<String, List<Drain>> results, String... names) {
    return Stream.of(names)
        .map(results::get)
        .filter(Objects::nonNull)
        .mapToDouble(runs -> Drain.median(runs).rate())
        .max()
        .orElse(Double.NaN);
  }
}
