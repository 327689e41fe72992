package io.pgstream.local.bench;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One workload's table. */
final class Report {
  private final String title;
  private final List<List<String>> rows = new ArrayList<>();
  private final Map<String, Double> rates = new LinkedHashMap<>();

  Report(String title, String... headings) {
    this.title = title;
    row("", headings);
  }

  Report row(String name, String... cells) {
    rows.add(Stream.concat(Stream.of(name), Stream.of(cells)).toList());
    return this;
  }

  /** A bar for the chart. */
  Report rate(String name, double rate) {
    rates.put(name, rate);
    return this;
  }

  String title() {
    return title;
  }

  Map<String, Double> rates() {
    return rates;
  }

  /** Without the columns that no row has a value for. */
  String markdown() {
    List<StringBuilder> lines =
        Stream.generate(() -> new StringBuilder("|")).limit(rows.size() + 1L).toList();
    for (int column = 0; column < rows.get(0).size(); column++) {
      int at = column;
      List<String> cells =
          rows.stream().map(row -> row.get(at)).collect(Collectors.toCollection(ArrayList::new));
      if (cells.stream().skip(1).anyMatch(cell -> !cell.isEmpty())) {
        int width = cells.stream().mapToInt(String::length).max().orElseThrow();
        cells.add(1, "-".repeat(width - 1) + (column == 0 ? "-" : ":"));
        for (int line = 0; line < cells.size(); line++) {
          String padding = " ".repeat(width - cells.get(line).length());
          lines
              .get(line)
              .append(' ')
              .append(column == 0 ? cells.get(line) + padding : padding + cells.get(line))
              .append(" |");
        }
      }
    }
    return "### "
        + title
        + "\n\n"
        + (rows.size() == 1 ? "No contender matches --only." : String.join("\n", lines));
  }

  /** Empty for what was not measured. */
  static String number(String format, double value) {
    return Double.isNaN(value) ? "" : String.format(Locale.ROOT, format, value);
  }

  static <T> double median(List<T> runs, ToDoubleFunction<T> measure) {
    double[] sorted = runs.stream().mapToDouble(measure).sorted().toArray();
    return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
  }

  /** The worst and the best run, against the median. */
  static <T> String range(List<T> runs, ToDoubleFunction<T> measure) {
    DoubleSummaryStatistics all = runs.stream().mapToDouble(measure).summaryStatistics();
    double median = median(runs, measure);
    return runs.size() == 1
        ? ""
        : String.format(
            Locale.ROOT,
            "-%.0f%% +%.0f%%",
            100 - 100 * all.getMin() / median,
            100 * all.getMax() / median - 100);
  }
}
