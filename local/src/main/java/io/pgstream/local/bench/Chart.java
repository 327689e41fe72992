package io.pgstream.local.bench;

import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The rates as bars, with a scale of its own for each workload. */
final class Chart {
  private static final int LABELS = 300;
  private static final int BARS = 400;
  private static final int LINE = 22;

  private Chart() {}

  static String of(List<Report> reports) {
    StringBuilder body = new StringBuilder();
    int y = 0;
    for (Report report : reports) {
      if (report.rates().isEmpty()) {
        continue;
      }
      y += LINE + 10;
      body.append(
          "<text x=\"10\" y=\"%d\" font-weight=\"bold\">%s</text>\n".formatted(y, report.title()));
      double most = Collections.max(report.rates().values());
      for (Map.Entry<String, Double> bar : report.rates().entrySet()) {
        y += LINE;
        long width = Math.round(BARS * bar.getValue() / most);
        String colour =
            bar.getKey().startsWith("pgstream")
                ? "#1f6fb2"
                : bar.getKey().startsWith("Postgres") ? "#d5d9de" : "#8a939d";
        body.append(
            """
            <text x="%d" y="%d" text-anchor="end">%s</text>
            <rect x="%d" y="%d" width="%d" height="16" fill="%s"/>
            <text x="%d" y="%d">%s</text>
            """
                .formatted(
                    LABELS - 8,
                    y,
                    bar.getKey(),
                    LABELS,
                    y - 13,
                    width,
                    colour,
                    LABELS + width + 6,
                    y,
                    Report.number("%,.0f/s", bar.getValue())));
      }
    }
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
        <rect width="100%%" height="100%%" fill="white"/>
        %s</svg>
        """
        .formatted(LABELS + BARS + 90, y + LINE, body);
  }
}
