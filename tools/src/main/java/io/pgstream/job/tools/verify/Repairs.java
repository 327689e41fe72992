package io.pgstream.job.tools.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.ProgressListener;
import io.pgstream.job.postgres.store.SubscribedTable;
import io.pgstream.job.tools.DeliveryWaiter;
import io.pgstream.job.tools.RangeReader;
import io.pgstream.job.tools.TopicReader;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.rule.OutboxRow;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Collects differences, and hands them to the job in batches that fit its memory and ours. */
final class Repairs {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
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
  private final ProgressListener progress;
  private final List<Wanted> batch = new ArrayList<>();
  private final String key;
  private long bytes;
  private long undelivered;

  Repairs(String key, DeliveryWaiter delivery, RangeReader kafka, ProgressListener progress) {

    this.key = key;
    this.delivery = delivery;
    this.kafka = kafka;
    this.progress = progress;
  }

  void add(TopicFold fold, KeyHistory history, Finding finding) {
    batch.add(new Wanted(fold, history.key, finding == Finding.SURPLUS ? history.latest() : null));
    bytes +=
        finding == Finding.SURPLUS ? history.latest().bytes() + OVERHEAD : history.key.length();
    if (batch.size() >= MAX_KEYS || bytes >= MAX_BYTES) {
      flush();
    }
  }

  /** Returns once Kafka has committed the repairs. */
  void flush() {
    Map<String, StringJoiner> bySubscription = new LinkedHashMap<>();
    Map<TopicPartition, NavigableMap<Long, Wanted>> surplus = new HashMap<>();
    for (Wanted wanted : batch) {
      if (wanted.surplus() == null) {
        list(wanted, entry(wanted), bySubscription);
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
            ObjectNode entry = entry(wanted);
            ArrayNode removals = entry.putArray("removals");
            wanted
                .fold()
                .deletion(record)
                .forEach(value -> removals.add(removal(record, wanted.fold().table, value)));
            list(wanted, entry, bySubscription);
          }
        });
    Set<String> repaired = batch.stream().map(Wanted::key).collect(Collectors.toSet());
    batch.clear();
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
                    .start(subscription, keys.toString().getBytes(UTF_8))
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

  private static ObjectNode entry(Wanted wanted) {
    return JSON.objectNode().put("topic", wanted.fold().topic).put("key", wanted.key());
  }

  /** As text, which takes a fraction of a tree's memory. */
  private static void list(
      Wanted wanted, ObjectNode entry, Map<String, StringJoiner> bySubscription) {
    bySubscription
        .computeIfAbsent(wanted.fold().table.id(), id -> new StringJoiner(",", "[", "]"))
        .add(entry.toString());
  }

  /**
   * The text of some columns of the outbox, for one record that takes the key of {@code last} out.
   */
  private static ObjectNode removal(
      ConsumerRecord<byte[], byte[]> last, SubscribedTable table, byte @Nullable [] value) {
    ObjectNode metadata =
        JSON.objectNode().put("topic", last.topic()).put("key", TopicReader.text(last.key()));
    ObjectNode headers = metadata.putObject("headers");
    for (var header : last.headers()) {
      if (!header.key().matches("pgstream-(id|backfill)|__debezium\\.(old|new)key")) {
        headers.put(header.key(), TopicReader.text(header.value()));
      }
    }
    return JSON.objectNode()
        .put("id", UUID.randomUUID().toString())
        .put("payload", String.valueOf(TopicReader.text(value)))
        .put("metadata", metadata.toString())
        .put("subscription", table.key())
        .put("source_table", table.name())
        .put("operation", value == null ? OutboxRow.TOMBSTONE : Operation.DELETE.name());
  }

  private static Map<TopicPartition, Long> bounds(
      Map<TopicPartition, NavigableMap<Long, Wanted>> surplus,
      Function<NavigableMap<Long, Wanted>, Long> bound) {
    return surplus.entrySet().stream()
        .collect(
            Collectors.toMap(Map.Entry::getKey, partition -> bound.apply(partition.getValue())));
  }
}
