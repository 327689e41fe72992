package io.pgstream.udfs.format;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.TransactionEnd;
import io.pgstream.udfs.debezium.ConnectJson;
import io.pgstream.udfs.debezium.ConnectRecord;
import io.pgstream.udfs.debezium.ConnectValue;
import io.pgstream.udfs.debezium.EnvelopeSchema;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.route.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/**
 * Debezium's transaction metadata: each event's place in its transaction, and the BEGIN and END
 * records. A checkpoint can fall inside a transaction, so the counts are part of it.
 */
@Internal
public final class Transactions {
  private final Map<String, Long> counts = new HashMap<>();
  private final String topic;
  private final ConnectJson json;

  public Transactions(StreamSettings settings, Map<String, Long> restored) {
    topic = settings.name() + ".transaction";
    json = new ConnectJson(settings.debezium().schemas());
    if (settings.debezium().transactions()) {
      counts.putAll(restored);
    }
  }

  /** The events of the open transaction, by table. */
  public Map<String, Long> counts() {
    return Map.copyOf(counts);
  }

  public boolean isOpen() {
    return !counts.isEmpty();
  }

  /** Counts an event. */
  public TransactionOrder count(Change change, String table) {
    long inTable = counts.merge(table, 1L, Long::sum);
    return new TransactionOrder(id(change), total(), inTable);
  }

  /** The record that comes before a transaction's first event. */
  public Event begin(Change first) {
    return boundary(first, "begin", ConnectValue.NULL, ConnectValue.NULL);
  }

  public Event end(TransactionEnd end) {
    List<ConnectValue> tables = new ArrayList<>();
    counts.forEach(
        (table, count) ->
            tables.add(ConnectValue.struct(ConnectValue.of(table), ConnectValue.of(count))));
    Event event = boundary(end, "end", ConnectValue.of(total()), new ConnectValue.Array(tables));
    counts.clear();
    return event;
  }

  private Event boundary(LogItem at, String status, ConnectValue total, ConnectValue tables) {
    Commit commit = at.commit();
    ConnectValue id = ConnectValue.of(id(at));
    ConnectValue value =
        ConnectValue.struct(
            ConnectValue.of(status.toUpperCase(Locale.ROOT)),
            id,
            total,
            tables,
            ConnectValue.of(commit.millis()));
    return Route.to(topic)
        .withKey(
            json.key(new ConnectRecord(EnvelopeSchema.TRANSACTION_KEY, ConnectValue.struct(id))))
        .event(
            Long.toHexString(commit.lsn()) + "-" + status,
            json.value(new ConnectRecord(EnvelopeSchema.TRANSACTION_VALUE, value)),
            commit.origin(null, null, null));
  }

  private long total() {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }

  private static String id(LogItem at) {
    return at.commit().xid() + ":" + at.lsn();
  }
}
