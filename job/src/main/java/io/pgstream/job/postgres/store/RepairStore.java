package io.pgstream.job.postgres.store;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.postgres.Database;
import io.pgstream.udfs.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What {@code verify} and {@code dead-letters} read and write. */
@Internal
public record RepairStore(Database database, long stream) {
  /**
   * @param topic null unless it is in the format row and has one topic for all rows
   */
  public record Neighbour(
      String id,
      long stream,
      String key,
      int oid,
      String table,
      boolean isRows,
      @Nullable String topic) {}

  /** The subscriptions of all the database's streams. */
  public List<Neighbour> neighbours() {
    return database.list(
        row ->
            new Neighbour(
                row.getString(1),
                row.getLong(2),
                row.getString(3),
                (int) row.getLong(4),
                row.getString(5),
                row.getBoolean(6),
                row.getString(7)),
        "select * from pgstream.neighbours()");
  }

  public Set<String> topicsOfKeyedManualEvents() {
    return Set.copyOf(database.texts("select pgstream.topics_of_keyed_manual_events()"));
  }

  /** Those of the key's tables that exist. */
  public List<SubscribedTable> tablesOf(String key) {
    return database.list(
        row -> SubscribedTable.of(Json.parse(row.getString(1))),
        "select pgstream.readable(one::text) from pgstream.describe_subscriptions(?, ?) one order by one ->> 'schema', one ->> 'table'",
        stream,
        key);
  }

  /** Returns the id of its backfill; empty if the subscription has one running, or is gone. */
  public Optional<String> start(String subscription, byte[] keys) {
    return database.texts("select pgstream.start_repair(?::uuid, ?)", subscription, keys).stream()
        .findFirst();
  }

  /** Empty unless the backfill is a repair. */
  public Optional<byte[]> keysOf(String backfill) {
    return database
        .list(
            row -> row.getBytes(1),
            "select keys from pgstream.repair_keys(?::uuid) keys where keys is not null",
            backfill)
        .stream()
        .findFirst();
  }

  public LetterSignature letterSignature() {
    return database
        .list(
            row -> new LetterSignature(row.getBytes(1), row.getLong(2)),
            "select key, (extract(epoch from since) * 1000)::bigint from pgstream.letter_key(?)",
            stream)
        .get(0);
  }

  /** By id, the time of the latest letter that was closed. */
  public Map<String, Long> closedLetters(String topic) {
    Map<String, Long> closed = new HashMap<>();
    database.list(
        row -> closed.put(row.getString(1), row.getLong(2)),
        "select * from pgstream.closed_letters_of(?)",
        topic);
    return closed;
  }

  public void forgetLetters(String topic, long beforeMillis) {
    database.execute("select pgstream.forget_letters(?, ?)", topic, beforeMillis);
  }

  /**
   * Returns false, and stores nothing, if the letter was closed already.
   *
   * @param event a row of {@code pgstream.events} as JSON; null to send nothing
   */
  public boolean closeLetter(String topic, String id, long millis, @Nullable String event) {
    return database.is(
        "select pgstream.close_letter(?, ?, ?, ?, ?::json)", stream, topic, id, millis, event);
  }

  /** Those that are still stored, by their ids, each with its payload and metadata. */
  public Map<String, Json> manualEvents(List<String> ids) {
    Map<String, Json> events = new HashMap<>();
    database.list(
        row -> events.put(row.getString(1), Json.parse(row.getString(2))),
        "select id, to_jsonb(e) from pgstream.manual_events(?, ?::uuid[]) e",
        stream,
        ids.stream()
            .filter(id -> id.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}"))
            .collect(joining(",", "{", "}")));
    return events;
  }

  /** See {@code pgstream.evaluate_letters}. */
  public List<Json> evaluate(String subscription, String operation, List<Json> envelopes) {
    return Json.parse(
            database.text(
                "select pgstream.evaluate_letters(?::uuid, ?, ?::jsonb)",
                subscription,
                operation,
                new Json.Arr(envelopes).compact()))
        .items();
  }
}
