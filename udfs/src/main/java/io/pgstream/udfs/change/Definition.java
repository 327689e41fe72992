package io.pgstream.udfs.change;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.TypeTree;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A table's definition, parsed: its primary key, its types and one stream's subscriptions.
 *
 * @param primaryKey with none, the columns of a unique index that cannot be null
 * @param deferredKey one that two rows can have in the middle of a transaction; empty if there is
 *     none
 * @param debeziumKey the primary key, or with none the unique index that Debezium takes for one
 * @param numbers each column's number in Postgres, by its name
 * @param required the columns that cannot be null, each with its default's text or JSON null
 * @param backfill the id of the backfill whose rows these are; null for live changes
 * @param namesNow today's column names by number, if DDL has overtaken the definition
 */
@Internal
public record Definition(
    List<String> primaryKey,
    List<String> deferredKey,
    List<String> debeziumKey,
    TypeTree types,
    Json numbers,
    Map<String, Json> required,
    List<Subscription> subscriptions,
    @Nullable String backfill,
    Json namesNow) {
  private static final int VERSION = 2;

  public static Definition of(Table table) {
    Json json = Json.parse(table.definition());
    if (json.get("version").intValue() > VERSION) {
      throw new IllegalStateException(
          "The definition of "
              + table.qualifiedName()
              + " was written by a later pgstream. Run that version.");
    }
    Map<String, Json> types = new HashMap<>(json.get("types").fields());
    types.putAll(Json.parse(table.laterTypes()).fields());
    return new Definition(
        json.get("key").texts(),
        json.get("deferred_key").texts(),
        json.get(json.get("unique").isNull() ? "key" : "unique").texts(),
        new TypeTree(types),
        json.get("numbers"),
        json.get("required").fields(),
        json.get("subscriptions").items().stream().map(Subscription::of).toList(),
        json.get("backfill").isNull() ? null : json.get("backfill").text(),
        json.get("names_now"));
  }

  /** With the keys that one subscription sees. */
  public Definition withKeysOf(Subscription subscription, UnaryOperator<List<String>> visibleKey) {
    List<String> own = requireNonNullElse(subscription.keyColumns(), primaryKey);
    return new Definition(
        visibleKey.apply(own),
        deferredKey,
        visibleKey.apply(subscription.sentAs().isEmpty() ? debeziumKey : own),
        types,
        numbers,
        required,
        subscriptions,
        backfill,
        namesNow);
  }
}
