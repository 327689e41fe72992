package io.pgstream.job.tools.verify;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/** What a comparison has found: every count, and the first differences. */
@Internal
public final class Report {
  public record Difference(Finding finding, String table, String topic, String key) {}

  private final int limit;
  private final Map<Finding, Long> counts = new EnumMap<>(Finding.class);
  private final List<Difference> differences = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private int tables;
  private boolean hasJudgedAll;
  private long repaired;

  Report(int limit) {
    this.limit = limit;
  }

  void add(Finding finding, TopicFold fold, String key) {
    counts.merge(finding, 1L, Long::sum);
    if (finding.isDifference() && differences.size() < limit) {
      differences.add(new Difference(finding, fold.table.name(), fold.topic, key));
    }
  }

  void note(String note) {
    notes.add(note);
  }

  void judged(int tableCount, int ofTables) {
    tables = tableCount;
    hasJudgedAll = tableCount == ofTables;
  }

  void repaired(long count) {
    repaired = count;
  }

  public long repaired() {
    return repaired;
  }

  /**
   * Whether it has shown that the topics of all tables match, as they were or as they have been
   * repaired.
   */
  public boolean isSound() {
    return hasJudgedAll
        && repaired == differenceCount()
        && count(Finding.UNDELIVERABLE) == 0
        && (counts.isEmpty() || count(Finding.SAME) + repaired > 0);
  }

  public long count(Finding finding) {
    return counts.getOrDefault(finding, 0L);
  }

  public long differenceCount() {
    return Stream.of(Finding.values()).filter(Finding::isDifference).mapToLong(this::count).sum();
  }

  public List<Difference> differences() {
    return differences.stream()
        .sorted(
            Comparator.comparing(Difference::finding)
                .thenComparing(Difference::table)
                .thenComparing(Difference::key))
        .toList();
  }

  /** How many tables could be compared. */
  public int tables() {
    return tables;
  }

  /** Where it cannot judge, and why. */
  public List<String> notes() {
    return Stream.concat(
            notes.stream(),
            counts.entrySet().stream()
                .filter(count -> count.getKey().doubt() != null)
                .map(
                    count ->
                        "Keys not judged, since "
                            + count.getKey().doubt()
                            + ": "
                            + count.getValue()
                            + "."))
        .toList();
  }
}
