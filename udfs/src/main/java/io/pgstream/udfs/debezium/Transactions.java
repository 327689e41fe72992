package io.pgstream.udfs.debezium;

import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.TransactionEnd;
import io.pgstream.udfs.format.TransactionOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's transaction metadata: each event's place in its transaction, and the BEGIN and END
 * records. A checkpoint can fall inside a transaction, so the counts are part of it.
 */
final class Transactions {
  private final Map<String, Long> counts = new HashMap<>();
  private final String topic;

  Transactions(String name, Map<String, Long> restored) {
    topic = name + ".transaction";
    counts.putAll(restored);
  }

  /** As a record's {@code transaction}. */
  static ConnectValue block(@Nullable TransactionOrder order) {
    return order == null
        ? ConnectValue.NULL
        : ConnectValue.struct(
            ConnectValue.of(order.id()),
            ConnectValue.of(order.inTransaction()),
            ConnectValue.of(order.inTable()));
  }

  /** The events of the open transaction, by table. */
  Map<String, Long> counts() {
    return Map.copyOf(counts);
  }

  boolean isOpen() {
    return !counts.isEmpty();
  }

  boolean isBoundary(DebeziumRecord record) {
    return record.topic().equals(topic);
  }

  /** Counts an event. */
  TransactionOrder count(LogItem item, String table) {
    long inTable = counts.merge(table, 1L, Long::sum);
    return new TransactionOrder(id(item), total(), inTable);
  }

  /** The record that comes before a transaction's first event. */
  DebeziumRecord begin(LogItem first) {
    return boundary(first, "begin", ConnectValue.NULL, ConnectValue.NULL);
  }

  DebeziumRecord end(TransactionEnd end) {
    List<ConnectValue> tables = new ArrayList<>();
    counts.forEach(
        (table, count) ->
            tables.add(ConnectValue.struct(ConnectValue.of(table), ConnectValue.of(count))));
    DebeziumRecord record =
        boundary(end, "end", ConnectValue.of(total()), new ConnectValue.Array(tables));
    counts.clear();
    return record;
  }

  private DebeziumRecord boundary(
      LogItem at, String status, ConnectValue total, ConnectValue tables) {
    Commit commit = at.commit();
    ConnectValue id = ConnectValue.of(id(at));
    ConnectValue value =
        ConnectValue.struct(
            ConnectValue.of(status.toUpperCase(Locale.ROOT)),
            id,
            total,
            tables,
            ConnectValue.of(commit.millis()));
    return DebeziumRecord.of(
        Long.toHexString(commit.lsn()) + "-" + status,
        commit,
        topic,
        null,
        new ConnectRecord(EnvelopeSchema.TRANSACTION_KEY, ConnectValue.struct(id)),
        new ConnectRecord(EnvelopeSchema.TRANSACTION_VALUE, value));
  }

  private long total() {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }

  private static String id(LogItem at) {
    return at.commit().xid() + ":" + at.lsn();
  }
}
