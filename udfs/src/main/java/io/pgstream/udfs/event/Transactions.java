package io.pgstream.udfs.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.debezium.ConnectSchema;
import io.pgstream.udfs.debezium.EnvelopeSchema;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Debezium's transaction metadata: each event's place in its transaction, and the BEGIN and END
 * records. A checkpoint can fall inside a transaction, so the counts are part of it.
 */
public final class Transactions {
  private final Map<String, Long> counts = new HashMap<>();

  public Transactions(Map<String, Long> restored) {
    counts.putAll(restored);
  }

  /** The events of the open transaction, by table. */
  public Map<String, Long> counts() {
    return Map.copyOf(counts);
  }

  public boolean isOpen() {
    return !counts.isEmpty();
  }

  /** Counts an event, and returns its {@code transaction} field. */
  public String count(Change change, String table) {
    long inTable = counts.merge(table, 1L, Long::sum);
    return "{\"id\":\""
        + id(change)
        + "\",\"total_order\":"
        + total()
        + ",\"data_collection_order\":"
        + inTable
        + "}";
  }

  /** The value of the BEGIN record before a change, or of the END record at a commit's mark. */
  public String boundary(Change change) {
    JsonBuffer out =
        new JsonBuffer()
            .raw('{')
            .field("status")
            .string(isOpen() ? "END" : "BEGIN")
            .field("id")
            .string(id(change));
    if (isOpen()) {
      out.field("event_count").number(total()).field("data_collections").raw('[');
      counts.forEach(
          (table, count) ->
              out.next()
                  .raw('{')
                  .field("data_collection")
                  .string(table)
                  .field("event_count")
                  .number(count)
                  .raw('}'));
      out.raw(']');
    } else {
      out.field("event_count").nothing().field("data_collections").nothing();
    }
    counts.clear();
    return out.field("ts_ms").number(change.commit().millis()).raw('}').toString();
  }

  private long total() {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }

  private static String id(Change change) {
    return change.commit().xid() + ":" + change.lsn();
  }

  public static Part part(Change change, StreamSettings settings) {
    byte[] key =
        wrapped(EnvelopeSchema.TRANSACTION_KEY, "{\"id\":\"" + id(change) + "\"}", settings);
    return new Part(
        Part.Kind.WHOLE, new Route(settings.name() + ".transaction", key, List.of(), null));
  }

  public static Event event(Change change, Part part, String boundary, StreamSettings settings) {
    String id =
        Long.toHexString(change.commit().lsn()) + (change.isCommitMark() ? "-end" : "-begin");
    return new Event(
        id,
        part.route(),
        wrapped(EnvelopeSchema.TRANSACTION_VALUE, boundary, settings),
        new Event.Origin(null, null, null, change.commit()));
  }

  private static byte[] wrapped(ConnectSchema schema, String payload, StreamSettings settings) {
    return (settings.debezium().schemas() ? schema.opening() + payload + "}" : payload)
        .getBytes(UTF_8);
  }
}
