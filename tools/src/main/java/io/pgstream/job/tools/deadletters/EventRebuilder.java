package io.pgstream.job.tools.deadletters;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Event;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.ProgressListener;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.store.RepairStore;
import io.pgstream.job.postgres.store.SubscribedTable;
import io.pgstream.job.postgres.store.SubscribedTable.Trait;
import io.pgstream.job.source.backfill.TableScan;
import io.pgstream.job.tools.TopicReader;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.route.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes letters through their subscriptions again. pgstream's envelope has the change itself, which
 * Postgres evaluates anew. Of any other letter the key's row is read from the table, unless nothing
 * in the subscription could change the record.
 */
record EventRebuilder(RepairStore store, StreamSettings settings, ProgressListener progress) {
  /** By the letters' ids. */
  Map<String, RebuiltEvent> remake(List<DeadLetterRecord> letters) {
    Map<String, RebuiltEvent> made = new HashMap<>();
    Map<String, List<SubscribedTable>> tablesByKey = new HashMap<>();
    Map<SubscribedTable, List<DeadLetterRecord>> byTable = new HashMap<>();
    Map<String, Json> stored =
        store.manualEvents(
            letters.stream()
                .filter(letter -> letter.subscription() == null)
                .map(DeadLetterRecord::id)
                .toList());
    for (DeadLetterRecord letter : letters) {
      String key = letter.subscription();
      if (key == null) {
        made.put(letter.id(), manual(letter, stored.get(letter.id())));
        continue;
      }
      List<SubscribedTable> tables = tablesByKey.computeIfAbsent(key, store::tablesOf);
      tables.stream()
          .filter(table -> table.isNamed(letter.table()) && table.is(Trait.SENDS))
          .findFirst()
          .ifPresentOrElse(
              table -> byTable.computeIfAbsent(table, first -> new ArrayList<>()).add(letter),
              () ->
                  made.put(
                      letter.id(),
                      new RebuiltEvent.Stuck(
                          "its subscription is disabled or gone, or is another stream's")));
    }
    byTable.forEach(
        (table, its) -> {
          if (table.isDebeziums() && settings.debezium().hasPlugins()) {
            its.forEach(
                letter ->
                    made.put(
                        letter.id(),
                        new RebuiltEvent.Stuck(
                            "only the job runs transforms and converters; backfill the table")));
            return;
          }
          its.stream()
              .filter(
                  letter ->
                      table.format().equals("pgstream") && letter.event().subscription() != null)
              .collect(Collectors.groupingBy(letter -> letter.event().operation()))
              .forEach((operation, alike) -> evaluate(table, operation, alike, made));
          its.stream()
              .filter(letter -> !made.containsKey(letter.id()))
              .toList()
              .forEach(
                  letter -> asItWas(table, letter).ifPresent(same -> made.put(letter.id(), same)));
          fromTheTable(
              table, its.stream().filter(letter -> !made.containsKey(letter.id())).toList(), made);
        });
    return made;
  }

  /** The stored row has all of the payload, and its metadata may have been mended. */
  private RebuiltEvent manual(DeadLetterRecord letter, @Nullable Json stored) {
    if (stored != null) {
      return RebuiltEvent.of(eventOf(letter, stored, null));
    }
    return letter.isWhole()
        ? RebuiltEvent.of(letter.as(letter.topic()))
        : new RebuiltEvent.Stuck("it has only a part of its event, which is no longer stored");
  }

  /**
   * @param stored a row of {@code pgstream.events}
   */
  private Event eventOf(DeadLetterRecord letter, Json stored, @Nullable String operation) {
    Route route =
        Route.to(settings.defaultTopic())
            .withKey(
                stored.get("row_key").isNull()
                    ? null
                    : stored.get("row_key").compact().getBytes(UTF_8));
    if (!stored.get("failure").isNull()) {
      route = route.failed(stored.get("failure").text());
    }
    return route
        .with(stored.get("metadata"))
        .event(
            letter.id(), stored.get("payload").compact().getBytes(UTF_8), letter.origin(operation));
  }

  /** A letter whose values Postgres cannot read back is left to the next way. */
  private void evaluate(
      SubscribedTable table,
      String operation,
      List<DeadLetterRecord> letters,
      Map<String, RebuiltEvent> made) {
    List<Json> inputs = new ArrayList<>();
    for (DeadLetterRecord letter : letters) {
      inputs.add(
          new Json.Obj(
              Map.of(
                  "new",
                  letter.event().after(),
                  "old",
                  letter.event().before(),
                  "key",
                  keyOf(letter))));
    }
    List<Json> results;
    try {
      results = store.evaluate(table.id(), operation, inputs);
    } catch (PgstreamException e) {
      if (Database.isOutage(e)) {
        throw e;
      }
      letters.forEach(
          letter -> made.put(letter.id(), new RebuiltEvent.Stuck(String.valueOf(e.getMessage()))));
      return;
    }
    letters.forEach(letter -> made.put(letter.id(), new RebuiltEvent.Unwanted()));
    for (Json result : results) {
      DeadLetterRecord letter = letters.get(result.get("input").intValue() - 1);
      if (result.get("event").isNull()) {
        made.remove(letter.id());
        continue;
      }
      Json stored = Json.parseInOrder(result.get("event").text());
      Json envelope = stored.get("payload");
      boolean hasItsMasks = letter.event().millis() > table.secretsSince();
      if (!table.is(Trait.HAS_PAYLOAD_EXPRESSION) && envelope instanceof Json.Obj) {
        envelope.fields().put("timestamp", letter.event().value().get("timestamp"));
        keepKnown(envelope.get("new"), letter.event().after(), table, hasItsMasks);
        keepKnown(envelope.get("old"), letter.event().before(), table, hasItsMasks);
      }
      Json rowKey = stored.get("row_key");
      if (rowKey.fields().keySet().stream().anyMatch(table.secrets()::contains)) {
        // A hashed key leads to no row, and cannot be made again.
        if (!hasItsMasks || !keyOf(letter).fields().keySet().equals(rowKey.fields().keySet())) {
          made.remove(letter.id());
          continue;
        }
        stored.fields().put("row_key", keyOf(letter));
      }
      made.put(letter.id(), RebuiltEvent.of(eventOf(letter, stored, operation)));
    }
  }

  private static Json keyOf(DeadLetterRecord letter) {
    String key = letter.key();
    return key != null && Json.ofRecord(key.getBytes(UTF_8)) instanceof Json.Obj fields
        ? fields
        : new Json.Obj(Map.of());
  }

  /**
   * What the letter lacks or has masked was taken from the row as it is now, and may not be what
   * the change had.
   *
   * @param hasItsMasks whether the letter was made with the masks that apply now
   */
  private static void keepKnown(
      Json remade, Json original, SubscribedTable table, boolean hasItsMasks) {
    if (remade instanceof Json.Obj) {
      Map<String, Json> fields = remade.fields();
      fields.keySet().retainAll(original.fields().keySet());
      if (!hasItsMasks) {
        fields.keySet().removeAll(table.secrets());
      }
      fields.replaceAll(
          (name, value) -> table.secrets().contains(name) ? original.get(name) : value);
    }
  }

  /** Only delivery failed, and the subscription would give the same record today. */
  private Optional<RebuiltEvent> asItWas(SubscribedTable table, DeadLetterRecord letter) {
    return letter.isWhole()
            && !table.isRows()
            && letter.event().subscription() == null
            && !letter.hasFailedExpression()
            && letter.commit().filter(commit -> commit.isAfter(table.shapedAt())).isPresent()
        ? Optional.of(RebuiltEvent.of(letter.as(topicOf(table, letter))))
        : Optional.empty();
  }

  private String topicOf(SubscribedTable table, DeadLetterRecord letter) {
    return table.is(Trait.ROUTES_BY_ROW) ? letter.topic() : table.topic(settings);
  }

  private void fromTheTable(
      SubscribedTable table, List<DeadLetterRecord> letters, Map<String, RebuiltEvent> made) {
    Map<String, List<DeadLetterRecord>> byKey =
        letters.stream()
            .filter(letter -> letter.key() != null)
            .collect(Collectors.groupingBy(DeadLetterRecord::key));
    if (!byKey.isEmpty()) {
      new TableScan(store.database(), settings, progress)
          .scan(
              table,
              (event, primaryKey) ->
                  // A letter whose computed key failed has the primary key.
                  Stream.concat(
                          Stream.ofNullable(TopicReader.text(event.key())),
                          table.is(Trait.HAS_OWN_KEY) ? primaryKey.get().stream() : Stream.empty())
                      .flatMap(key -> byKey.getOrDefault(key, List.of()).stream())
                      .forEach(
                          letter ->
                              made.put(
                                  letter.id(),
                                  RebuiltEvent.of(
                                      event
                                          .withId(letter.id())
                                          .withHeaders(
                                              event.headers().stream()
                                                  .filter(
                                                      header ->
                                                          !header
                                                              .name()
                                                              .equals("pgstream-backfill"))
                                                  .toList())))));
    }
    letters.forEach(
        letter ->
            made.putIfAbsent(
                letter.id(),
                table.isRows() && letter.key() != null && !table.is(Trait.HAS_OWN_KEY)
                    ? new RebuiltEvent.Ready(
                        letter.as(topicOf(table, letter)).withValue(null), true)
                    : new RebuiltEvent.Stuck(
                        "the letter cannot give its event again, and no row with its key gives one now")));
  }
}
