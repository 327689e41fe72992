package io.pgstream.job.tools.verify;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.ProgressListener;
import io.pgstream.job.config.Spelling;
import io.pgstream.job.postgres.store.BackfillStore;
import io.pgstream.job.postgres.store.Store;
import io.pgstream.job.postgres.store.SubscribedTable;
import io.pgstream.job.postgres.store.SubscribedTable.Trait;
import io.pgstream.job.postgres.store.SubscriptionName;
import io.pgstream.job.source.backfill.TableScan;
import io.pgstream.job.tools.DeliveryWaiter;
import io.pgstream.job.tools.RangeReader;
import io.pgstream.job.tools.TopicReader;
import io.pgstream.udfs.format.DecodedRecord;
import io.pgstream.udfs.format.StreamSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.common.TopicPartition;

/**
 * Compares a key's tables with their topics while writes go on.
 *
 * <p>It notes where the topics end, reads the tables, waits until all that it may have seen is
 * delivered, and reads the topics. A key with no record past the noted end was not written in
 * between, so the table and the topic must agree on it. Any other key is left unjudged.
 */
@Internal
public record Verification(
    DeliveryWaiter delivery,
    RangeReader kafka,
    StreamSettings settings,
    ProgressListener progress) {
  private static final long BYTES_AT_ONCE = 16 << 20;

  /**
   * @param limit how many differences to list
   * @param repairs whether to have the job mend each difference, and wait for that
   */
  public Report run(String key, int limit, boolean repairs) throws IOException {
    Report report = new Report(limit);
    List<SubscribedTable> all = tablesOf(key);
    List<SubscribedTable> tables = all.stream().filter(table -> canJudge(table, report)).toList();
    if (tables.isEmpty()) {
      return report;
    }
    Store store = delivery.store();
    delivery.awaitBackfills(
        store.backfills().running().stream()
            .filter(request -> request.key().equals(key))
            .map(BackfillStore.Request::id)
            .toList(),
        progress);
    delivery.require();
    Map<TopicPartition, Long> before =
        kafka.ends(
            tables.stream().anyMatch(table -> table.is(Trait.ROUTES_BY_ROW))
                ? kafka.topics()
                : tables.stream().map(table -> table.topic(settings)).collect(Collectors.toSet()));
    try (KeyVersionFiles versions = new KeyVersionFiles(BYTES_AT_ONCE)) {
      List<TopicFold> folds = new ArrayList<>();
      OtherWriters neighbours =
          new OtherWriters(store.repairs(), tables.stream().anyMatch(SubscribedTable::isUpsert));
      Set<SubscribedTable> judged = new HashSet<>();
      for (SubscribedTable table : tables) {
        Function<String, TopicFold> newFold =
            topic -> {
              folds.add(
                  new TopicFold(folds.size(), table, topic, all.size() == 1, settings, neighbours));
              return folds.get(folds.size() - 1);
            };
        if (scan(table, newFold, versions)) {
          judged.add(table);
        } else {
          cannotJudge(table, "its events have no key. Give it a primary key", report);
        }
      }
      dropRivals(folds, neighbours, judged, report);
      report.judged(judged.size(), all.size());
      delivery.require();
      Map<String, List<TopicFold>> byTopic =
          folds.stream()
              .filter(fold -> judged.contains(fold.table))
              .collect(Collectors.groupingBy(fold -> fold.topic));
      readTopics(byTopic, before, versions);
      if (!all.equals(tablesOf(key))) {
        throw new PgstreamException(
            "Subscription \"" + key + "\" changed while it was compared. Run it again.");
      }
      Repairs mending = new Repairs(key, delivery, kafka, progress);
      versions.forEachKey(
          progress,
          history -> {
            TopicFold fold = folds.get(history.fold);
            fold.judge(history)
                .filter(finding -> judged.contains(fold.table))
                .ifPresent(
                    finding -> {
                      report.add(finding, fold, history.key);
                      if (repairs && finding.isDifference()) {
                        mending.add(fold, history, finding);
                      }
                    });
          });
      mending.flush();
      report.repaired(repairs ? report.differenceCount() - mending.undelivered() : 0);
      noteRetention(byTopic.keySet(), report);
    }
    return report;
  }

  /**
   * @param before where the topics ended before the tables were read
   */
  private void readTopics(
      Map<String, List<TopicFold>> byTopic,
      Map<TopicPartition, Long> before,
      KeyVersionFiles versions) {
    kafka.read(
        Map.of(),
        kafka.ends(byTopic.keySet()),
        record -> {
          boolean isRecent =
              record.offset()
                  >= before.getOrDefault(
                      new TopicPartition(record.topic(), record.partition()), 0L);
          DecodedRecord decoded = TopicReader.decode(record);
          requireNonNull(byTopic.get(record.topic()))
              .forEach(fold -> fold.read(record, decoded, isRecent, versions::add));
        });
  }

  private List<SubscribedTable> tablesOf(String key) {
    List<SubscribedTable> tables = delivery.store().repairs().tablesOf(key);
    if (tables.isEmpty()) {
      List<String> keys =
          delivery.store().subscriptions().all().stream().map(SubscriptionName::key).toList();
      throw new PgstreamException(
          "Subscription \""
              + key
              + "\": "
              + (keys.contains(key)
                  ? "its table was dropped."
                  : "there is none with this key."
                      + Spelling.nearest(key, keys, 2)
                          .map(meant -> " Did you mean \"" + meant + "\"?")
                          .orElse("")));
    }
    return tables;
  }

  private boolean canJudge(SubscribedTable table, Report report) {
    String obstacle =
        Optional.ofNullable(table.obstacle())
            .or(() -> table.format().verifyObstacle(settings))
            .orElse(null);
    if (obstacle != null) {
      cannotJudge(table, obstacle, report);
    } else if (table.is(Trait.ROUTES_BY_ROW)) {
      report.note(
          "The topic of "
              + table.name()
              + " depends on the row, so one that none of its rows goes to now is not read.");
    }
    return obstacle == null;
  }

  private static void cannotJudge(SubscribedTable table, String reason, Report report) {
    report.note("Cannot judge " + table.name() + ": " + reason + ".");
  }

  private static void dropRivals(
      List<TopicFold> folds, OtherWriters neighbours, Set<SubscribedTable> judged, Report report) {
    for (TopicFold fold : folds) {
      rival(fold, folds, neighbours)
          .filter(rival -> judged.remove(fold.table))
          .ifPresent(
              rival ->
                  cannotJudge(
                      fold.table,
                      "the rows of "
                          + rival
                          + " go to "
                          + fold.topic
                          + " too, and their records look alike",
                      report));
    }
  }

  /** Another table or subscription whose rows are in the fold's topic. */
  private static Optional<String> rival(
      TopicFold fold, List<TopicFold> folds, OtherWriters neighbours) {
    return !fold.table.isUpsert()
        ? Optional.empty()
        : neighbours
            .sharing(fold.table, fold.topic)
            .map(other -> other.table() + " under \"" + other.key() + "\"")
            .or(
                () ->
                    folds.stream()
                        .filter(
                            other ->
                                other.table.isUpsert()
                                    && other.number != fold.number
                                    && other.topic.equals(fold.topic))
                        .map(other -> other.table.name())
                        .findFirst());
  }

  /** Makes a fold for each of the table's topics. Returns false if a row has no key. */
  private boolean scan(
      SubscribedTable table, Function<String, TopicFold> newFold, KeyVersionFiles versions) {
    Map<String, TopicFold> byTopic = new HashMap<>();
    if (!table.is(Trait.ROUTES_BY_ROW)) {
      byTopic.computeIfAbsent(table.topic(settings), newFold);
    }
    AtomicBoolean hasKeys = new AtomicBoolean(true);
    AtomicBoolean hasFailures = new AtomicBoolean();
    new TableScan(delivery.store().database(), settings, progress)
        .scan(
            table,
            (event, primaryKey) -> {
              String key = TopicReader.text(event.key());
              boolean failed = event.failure() != null;
              if (failed) {
                hasFailures.set(true);
              }
              if (key != null) {
                // A dead letter lacks the topic that an expression would have given it.
                String topic =
                    failed && !table.is(Trait.ROUTES_BY_ROW)
                        ? table.topic(settings)
                        : event.topic();
                versions.add(byTopic.computeIfAbsent(topic, newFold).of(event, key));
              } else if (!failed) {
                hasKeys.set(false);
              }
            });
    if (hasFailures.get() && (table.is(Trait.ROUTES_BY_ROW) || table.is(Trait.HAS_OWN_KEY))) {
      byTopic.values().forEach(TopicFold::expectUnroutedRows);
    }
    return hasKeys.get();
  }

  private void noteRetention(Set<String> topics, Report report) {
    if (report.count(Finding.MISSING) > 0) {
      kafka.beginnings(topics).entrySet().stream()
          .filter(beginning -> beginning.getValue() > 0)
          .map(beginning -> beginning.getKey().topic())
          .distinct()
          .forEach(
              topic ->
                  report.note(
                      "Kafka has removed the oldest records of "
                          + topic
                          + ", so a missing key may have been delivered before."));
    }
  }
}
