package io.pgstream.job.tools.verify;

import io.pgstream.udfs.debezium.DebeziumRecords;
import io.pgstream.udfs.format.Envelope;
import io.pgstream.udfs.json.Json;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record's value, taken apart if it is one of the two envelopes.
 *
 * @param subscription null unless it is pgstream's envelope
 * @param table null unless it is an envelope
 * @param operation as the envelope spells it
 * @param millis when the change was made; with no envelope, when the record was written
 */
@Internal
public record DecodedRecord(
    Json value,
    @Nullable String subscription,
    @Nullable String table,
    String operation,
    Json before,
    Json after,
    long millis) {
  public static DecodedRecord of(ConsumerRecord<byte[], byte[]> record) {
    return of(Json.ofRecord(record.value()), record.timestamp());
  }

  public static DecodedRecord of(Json value, long writtenAt) {
    Json debeziums = DebeziumRecords.payloadOf(value);
    Json source = debeziums.get("source");
    if (value.fields().keySet().containsAll(Envelope.FIELDS)) {
      return new DecodedRecord(
          value,
          value.get("tg_name").text(),
          value.get("tg_table_schema").text() + "." + value.get("tg_table_name").text(),
          value.get("tg_op").text(),
          value.get("old"),
          value.get("new"),
          millis(value.get("timestamp"), writtenAt));
    } else if (!source.get("connector").isNull() && !debeziums.get("op").isNull()) {
      return new DecodedRecord(
          value,
          null,
          source.get("schema").text() + "." + source.get("table").text(),
          debeziums.get("op").text(),
          debeziums.get("before"),
          debeziums.get("after"),
          millis(source.get("ts_ms"), writtenAt));
    }
    return new DecodedRecord(value, null, null, "", Json.Null.VALUE, value, writtenAt);
  }

  private static long millis(Json given, long otherwise) {
    return given instanceof Json.Num number ? number.value().longValue() : otherwise;
  }

  public boolean isTruncate() {
    return operation.equals("TRUNCATE") || operation.equals("t");
  }

  public boolean isDelete() {
    return value.isNull() || operation.equals("DELETE") || operation.equals("d");
  }

  /**
   * The key that an update took the row from, as far as pgstream's envelope has its columns; null
   * if it kept its key.
   */
  public @Nullable String formerKey(byte @Nullable [] present) {
    if (present == null
        || !operation.equals("UPDATE")
        || !(Json.ofRecord(present) instanceof Json.Obj key)) {
      return null;
    }
    String same = key.compact();
    key.fields().replaceAll((name, value) -> before.fields().getOrDefault(name, value));
    return key.compact().equals(same) ? null : key.compact();
  }
}
