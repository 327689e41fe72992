package io.pgstream.udfs.debezium;

import static java.util.stream.Collectors.joining;

import io.pgstream.udfs.json.JsonBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A Connect schema, with its fields in the order in which JsonConverter writes them.
 *
 * @param before JSON that comes before {@code optional}: the type and its parts
 * @param after JSON that comes after it: the name and the parameters
 */
public record ConnectSchema(String before, boolean optional, String after) {
  public static ConnectSchema of(String type) {
    return new ConnectSchema("\"type\":\"" + type + "\"", true, "");
  }

  public static ConnectSchema struct(List<String> fields) {
    return of("struct").having("fields", "[" + String.join(",", fields) + "]");
  }

  public static ConnectSchema array(ConnectSchema items) {
    return of("array").having("items", items.json());
  }

  static ConnectSchema stringMap(ConnectSchema values) {
    return of("map").having("keys", of("string").required().json()).having("values", values.json());
  }

  private ConnectSchema having(String part, String json) {
    return new ConnectSchema(before + ",\"" + part + "\":" + json, optional, after);
  }

  public ConnectSchema required() {
    return new ConnectSchema(before, false, after);
  }

  public ConnectSchema named(String name) {
    return with("name", quoted(name));
  }

  public ConnectSchema named(String name, int version) {
    return named(name).with("version", Integer.toString(version));
  }

  /** Names and values in turn. */
  ConnectSchema parameters(String... pairs) {
    return with(
        "parameters",
        IntStream.range(0, pairs.length / 2)
            .mapToObj(i -> quoted(pairs[2 * i]) + ":" + quoted(pairs[2 * i + 1]))
            .collect(joining(",", "{", "}")));
  }

  ConnectSchema with(String attribute, String json) {
    return new ConnectSchema(before, optional, after + ",\"" + attribute + "\":" + json);
  }

  public String field(String name) {
    return with("field", quoted(name)).json();
  }

  public String json() {
    return "{" + before + ",\"optional\":" + optional + after + "}";
  }

  /** The start of a record that carries this schema; its payload and a brace must follow. */
  public String opening() {
    return "{\"schema\":" + json() + ",\"payload\":";
  }

  static String quoted(String text) {
    return new JsonBuffer().string(text).toString();
  }
}
