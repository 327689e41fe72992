package io.pgstream.job.tools.verify;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.ProgressListener;
import io.pgstream.job.tools.DeliveryWaiter;
import io.pgstream.job.tools.RangeReader;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Collects differences, and hands them to the job in lots that fit its memory and ours. */
final class Repairs {
  private static final int MAX_KEYS = 200_000;
  private static final int MAX_BYTES = 16 << 20;

  /** What a removal has besides its key and its value. */
  private static final int OVERHEAD = 300;

  /**
   * @param surplus the record that a removal is made from; null if the key's row is to be sent
   */
  private record Wanted(TopicFold fold, String key, KeyVersion.@Nullable Location surplus) {}

  private final DeliveryWaiter delivery;
  private final RangeReader kafka;
  private final StreamSettings settings;
  private final ProgressListener progress;
  private final List<Wanted> lot = new ArrayList<>();
  private final String key;
  private long bytes;
  private long undelivered;

  Repairs(
      String key,
      DeliveryWaiter delivery,
      RangeReader kafka,
      StreamSettings settings,
      ProgressListener progress) {
    this.key = key;
    this.delivery = delivery;
    this.kafka = kafka;
    this.settings = settings;
    this.progress = progress;
  }

  void add(TopicFold fold, KeyHistory history, Finding finding) {
    lot.add(new Wanted(fold, history.key, finding == Finding.SURPLUS ? history.latest() : null));
    bytes +=
        finding == Finding.SURPLUS ? history.latest().bytes() + OVERHEAD : history.key.length();
    if (lot.size() >= MAX_KEYS || bytes >= MAX_BYTES) {
      flush();
    }
  }

  /** Returns once Kafka has committed the repairs. */
  void flush() {
    Map<String, JsonBuffer> bySubscription = new LinkedHashMap<>();
    Map<TopicPartition, NavigableMap<Long, Wanted>> surplus = new HashMap<>();
    for (Wanted wanted : lot) {
      if (wanted.surplus() == null) {
        entry(bySubscription, wanted).raw('}');
      } else {
        surplus
            .computeIfAbsent(
                new TopicPartition(wanted.fold().topic, wanted.surplus().partition()),
                partition -> new TreeMap<>())
            .put(wanted.surplus().offset(), wanted);
      }
    }
    kafka.read(
        bounds(surplus, NavigableMap::firstKey),
        bounds(surplus, offsets -> offsets.lastKey() + 1),
        record -> {
          Wanted wanted =
              requireNonNull(surplus.get(new TopicPartition(record.topic(), record.partition())))
                  .get(record.offset());
          if (wanted != null) {
            JsonBuffer out = entry(bySubscription, wanted).field("removals").raw('[');
            Removals.write(record, wanted.fold(), settings.debezium().tombstones(), out);
            out.raw("]}");
          }
        });
    Set<String> repaired = lot.stream().map(Wanted::key).collect(Collectors.toSet());
    lot.clear();
    bytes = 0;
    List<String> letters = List.of(kafka.deadLetterTopic());
    Map<TopicPartition, Long> before = kafka.ends(letters);
    List<String> started = new ArrayList<>();
    bySubscription.forEach(
        (subscription, keys) ->
            started.add(
                delivery
                    .store()
                    .repairs()
                    .start(subscription, keys.raw(']').take())
                    .orElseThrow(
                        () ->
                            new PgstreamException(
                                "A backfill or another repair has begun meanwhile. Run it again."))));
    String problem = delivery.awaitBackfills(started, progress).problem();
    if (problem != null) {
      throw new PgstreamException("The repair stopped: " + problem);
    }
    kafka.read(
        before,
        kafka.ends(letters),
        record -> {
          Json letter = Json.ofRecord(record.value());
          if (letter.get("subscription").text().equals(key)
              && repaired.contains(letter.get("key").text())) {
            undelivered++;
          }
        });
  }

  /** How many of the repairs have become dead letters. */
  long undelivered() {
    return undelivered;
  }

  /** Leaves the object open. */
  private static JsonBuffer entry(Map<String, JsonBuffer> bySubscription, Wanted wanted) {
    return bySubscription
        .computeIfAbsent(wanted.fold().table.id(), id -> new JsonBuffer().raw('['))
        .next()
        .raw('{')
        .field("topic")
        .string(wanted.fold().topic)
        .field("key")
        .string(wanted.key());
  }

  private static Map<TopicPartition, Long> bounds(
      Map<TopicPartition, NavigableMap<Long, Wanted>> surplus,
      Function<NavigableMap<Long, Wanted>, Long> bound) {
    return surplus.entrySet().stream()
        .collect(
            Collectors.toMap(Map.Entry::getKey, partition -> bound.apply(partition.getValue())));
  }
}
