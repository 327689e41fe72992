package io.pgstream.local.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What it costs to stream a whole schema as rows without their secrets, against one plain table.
 */
final class Patterns {
  private static final int TABLES = 500;

  private Patterns() {}

  static Report report(Rig rig) throws Exception {
    Plan plan = rig.plan();
    Backlog backlog = Backlog.of(plan.scaled(2_000_000), 1000);
    Map<String, List<Drain>> results =
        new LinkedHashMap<>(
            Race.run(rig, backlog, plan.among(Pgstream.PLAIN, Pgstream.MASKED), false));
    // A job that starts checks every stream's subscriptions to its tables, so in a shared database
    // each run would pay for all the others.
    for (int round = 0; round < plan.rounds(); round++) {
      for (Contender contender : plan.among(Pgstream.PATTERN, Pgstream.MASKED_PATTERN)) {
        results
            .computeIfAbsent(contender.name(), name -> new ArrayList<>())
            .add(Race.alone(rig, backlog.over(TABLES), contender));
      }
    }
    List<Drain> plain = results.get(Pgstream.PLAIN.name());
    double base = plain == null ? Double.NaN : Drain.median(plain).rate();
    Report report =
        new Report(
            "One table, or " + TABLES + " by a pattern: " + backlog.describe(),
            "A second",
            "Range",
            "Of plain",
            "CPU s",
            "Peak MB");
    results.forEach(
        (name, runs) -> {
          Drain median = Drain.median(runs);
          report.row(
              name,
              Report.number("%,.0f", median.rate()),
              Report.range(runs, Drain::rate),
              Report.number("%.0f%%", 100 * median.rate() / base),
              Report.number("%.1f", median.cpuSeconds()),
              Report.number("%,.0f", median.peakMegabytes()));
        });
    return report;
  }
}
