package io.pgstream.udfs.change;

import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.TypeTree;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A table's definition, parsed: its primary key, its types and one stream's subscriptions. */
public record Definition(
    List<String> primaryKey, TypeTree types, List<Subscription> subscriptions) {
  private static final int VERSION = 1;

  public static Definition of(Table table) {
    Json json = Json.parse(table.definition());
    if (json.get("version").intValue() > VERSION) {
      throw new IllegalStateException(
          "The definition of "
              + table.qualifiedName()
              + " was written by a later pgstream. Run that version.");
    }
    Map<String, Json> types = new HashMap<>(Json.parse(table.laterTypes()).fields());
    types.putAll(json.get("types").fields());
    return new Definition(
        json.get("key").items().stream().map(Json::text).toList(),
        new TypeTree(types),
        json.get("subscriptions").items().stream().map(Subscription::of).toList());
  }
}
