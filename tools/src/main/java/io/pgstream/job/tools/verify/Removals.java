package io.pgstream.job.tools.verify;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.postgres.store.SubscribedTable;
import io.pgstream.job.tools.TopicReader;
import io.pgstream.udfs.debezium.DebeziumRecords;
import io.pgstream.udfs.format.Envelope;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.math.BigDecimal;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The records that take a key out of a topic. The table no longer has the row, so they are made
 * from its last record.
 */
final class Removals {
  private Removals() {}

  /** Writes each as an object with the text of some columns of the outbox. */
  static void write(
      ConsumerRecord<byte[], byte[]> last,
      TopicFold fold,
      boolean debeziumWantsTombstones,
      JsonBuffer out) {
    SubscribedTable table = fold.table;
    if (!table.isRows()) {
      write(
          last,
          table,
          "DELETE",
          deletion(DecodedRecord.of(last), table, field -> fold.sendsOpenly(field, last.key()))
              .compact(),
          out);
    }
    if (table.isRows() || table.isDebeziums() && debeziumWantsTombstones) {
      write(last, table, "TOMBSTONE", "null", out);
    }
  }

  private static Json deletion(
      DecodedRecord last, SubscribedTable table, Predicate<String> isSent) {
    Json before = last.after();
    // The record can be from before a column was withdrawn or masked. Debezium's keeps its schema.
    for (String name : before.fields().keySet().stream().filter(isSent.negate()).toList()) {
      before.fields().compute(name, (same, value) -> table.isDebeziums() ? Json.Null.VALUE : null);
    }
    Map<String, Json> envelope = DebeziumRecords.payloadOf(last.value()).fields();
    BigDecimal now = BigDecimal.valueOf(System.currentTimeMillis());
    if (table.isDebeziums()) {
      envelope.putAll(
          Map.of(
              "op",
              new Json.Str("d"),
              "before",
              before,
              "after",
              Json.Null.VALUE,
              "transaction",
              Json.Null.VALUE));
      Map<String, Json> source = requireNonNull(envelope.get("source")).fields();
      source.put("snapshot", new Json.Str("false"));
      Stream.of(envelope, source)
          .forEach(
              times ->
                  times.putAll(
                      Map.of(
                          "ts_ms",
                          new Json.Num(now),
                          "ts_us",
                          new Json.Num(now.movePointRight(3)),
                          "ts_ns",
                          new Json.Num(now.movePointRight(6)))));
    } else {
      envelope.keySet().retainAll(Envelope.FIELDS);
      envelope.putAll(
          Map.of(
              "tg_op",
              new Json.Str("DELETE"),
              "old",
              before,
              "new",
              Json.Null.VALUE,
              "timestamp",
              new Json.Num(now)));
    }
    return last.value();
  }

  private static void write(
      ConsumerRecord<byte[], byte[]> last,
      SubscribedTable table,
      String operation,
      String payload,
      JsonBuffer out) {
    JsonBuffer metadata =
        new JsonBuffer()
            .raw('{')
            .field("topic")
            .string(last.topic())
            .field("key")
            .string(TopicReader.text(last.key()))
            .field("headers")
            .raw('{');
    for (var header : last.headers()) {
      if (!header.key().matches("pgstream-(id|backfill)|__debezium\\.(old|new)key")) {
        metadata.field(header.key()).string(TopicReader.text(header.value()));
      }
    }
    out.next()
        .raw('{')
        .field("id")
        .string(UUID.randomUUID().toString())
        .field("payload")
        .string(payload)
        .field("metadata")
        .string(metadata.raw("}}").toString());
    out.field("subscription")
        .string(table.key())
        .field("source_table")
        .string(table.name())
        .field("operation")
        .string(operation)
        .raw('}');
  }
}
