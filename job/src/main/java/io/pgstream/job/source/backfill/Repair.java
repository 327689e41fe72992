package io.pgstream.job.source.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.job.postgres.store.RowScope;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.rule.OutboxRow;
import io.pgstream.udfs.value.Row;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What makes a backfill a repair: the Kafka keys whose rows it sends, and those that it removes.
 *
 * <p>A key is removed at the end, unless a row of the table or a live event has shown meanwhile
 * that it is in use. Live events pass unseen while the job starts, so after a restore the table is
 * read from its first row again. The checkpoint has the keys that are settled, and none is sent
 * twice.
 */
final class Repair {
  private record Place(String topic, String key) {}

  private final Map<Place, Integer> numbers = new HashMap<>();
  private final List<Json> keys;
  private final BitSet settled;

  /**
   * @param json a list of objects with a "topic", a "key" and, to remove it, a list of "removals",
   *     each of which has the text of some columns of the outbox
   * @param restored what {@link #state} gave
   */
  Repair(byte[] json, @Nullable String restored) {
    keys = Json.ofRecord(json).items();
    keys.forEach(
        key ->
            numbers.put(new Place(key.get("topic").text(), key.get("key").text()), numbers.size()));
    settled = BitSet.valueOf(Base64.getDecoder().decode(requireNonNullElse(restored, "")));
  }

  /** For a subscription whose Kafka keys are its rows' own. */
  RowScope scope() {
    return new RowScope.Keys(
        numbers.keySet().stream().map(Place::key).distinct().filter(RowScope::isKey).toList());
  }

  String state() {
    return Base64.getEncoder().encodeToString(settled.toByteArray());
  }

  /** Notes a live event. It may lack a TOASTed value, so it settles only a removal. */
  void observe(List<Route> routes) {
    unsettled(routes).filter(this::isRemoval).forEach(settled::set);
  }

  /** Notes a row of the table, and returns whether to send it. */
  boolean wants(List<Route> routes) {
    int[] found = unsettled(routes).toArray();
    IntStream.of(found).forEach(settled::set);
    return IntStream.of(found).anyMatch(number -> !isRemoval(number));
  }

  private IntStream unsettled(List<Route> routes) {
    return routes.stream()
        .filter(route -> route.key() != null && route.failure() == null)
        .map(
            route ->
                numbers.get(
                    new Place(route.topic(), new String(requireNonNull(route.key()), UTF_8))))
        .filter(Objects::nonNull)
        .mapToInt(Integer::intValue)
        .filter(number -> !settled.get(number));
  }

  private boolean isRemoval(int number) {
    return !keys.get(number).get("removals").isNull();
  }

  /** For after the table's last row. */
  List<Row> removals() {
    return IntStream.range(0, keys.size())
        .filter(number -> !settled.get(number))
        .mapToObj(number -> keys.get(number).get("removals").items())
        .flatMap(List::stream)
        .map(removal -> OutboxRow.of(column -> removal.get(column).textOrNull()))
        .toList();
  }
}
