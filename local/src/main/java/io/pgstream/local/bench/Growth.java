package io.pgstream.local.bench;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Whether pgstream's time for a change stays the same as the work grows tenfold. */
final class Growth {
  private Growth() {}

  static Report report(Rig rig) throws Exception {
    int changes = rig.plan().scaled(500_000);
    Map<String, Backlog> cases = new LinkedHashMap<>();
    cases.put("The base", Backlog.of(changes, 1000).over(20));
    cases.put("10 × the backlog", Backlog.of(changes * 10, 1000).over(20));
    cases.put("10 × the transaction", Backlog.of(changes, 10_000).over(20));
    cases.put("100 × the transaction", Backlog.of(changes, 100_000).over(20));
    cases.put("10 × the tables", Backlog.of(changes, 1000).over(200));
    Report report =
        new Report(
            "Growth, from " + Backlog.of(changes, 1000).describe() + ", 20 tables",
            "µs a change",
            "Of the base",
            "Peak MB");
    double base = Double.NaN;
    for (Map.Entry<String, Backlog> each : cases.entrySet()) {
      Drain drain =
          Drain.median(
              requireNonNull(
                  Race.run(rig, each.getValue(), List.of(Pgstream.PLAIN), false)
                      .get(Pgstream.PLAIN.name())));
      base = Double.isNaN(base) ? drain.rate() : base;
      report.row(
          each.getKey(),
          Report.number("%.1f", 1e6 / drain.rate()),
          Report.number("%.0f%%", 100 * base / drain.rate()),
          Report.number("%,.0f", drain.peakMegabytes()));
    }
    return report;
  }
}
