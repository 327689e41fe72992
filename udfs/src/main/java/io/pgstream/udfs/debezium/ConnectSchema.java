package io.pgstream.udfs.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.json.JsonBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A schema in Connect's data model.
 *
 * @param type as JsonConverter names it, such as {@code int32}
 * @param fields those of a struct
 * @param items the schema of an array's items or a map's values
 * @param fallback what Connect puts in place of a null
 */
@Internal
public record ConnectSchema(
    String type,
    List<Field> fields,
    @Nullable ConnectSchema items,
    boolean optional,
    @Nullable LogicalType logicalType,
    ConnectValue fallback) {
  /**
   * @param label the name as JSON with its colon, encoded once
   */
  public record Field(String name, ConnectSchema schema, byte[] label) {}

  /** A logical type, or a struct's name. A version of 0 is none. */
  public record LogicalType(
      @Nullable String name,
      int version,
      @Nullable String doc,
      List<Map.Entry<String, String>> parameters) {}

  public static ConnectSchema of(String type) {
    return new ConnectSchema(type, List.of(), null, true, null, ConnectValue.NULL);
  }

  public static ConnectSchema struct(List<Field> fields) {
    return new ConnectSchema("struct", fields, null, true, null, ConnectValue.NULL);
  }

  public static ConnectSchema array(ConnectSchema items) {
    return new ConnectSchema("array", List.of(), items, true, null, ConnectValue.NULL);
  }

  static ConnectSchema stringMap(ConnectSchema values) {
    return new ConnectSchema("map", List.of(), values, true, null, ConnectValue.NULL);
  }

  public ConnectSchema required() {
    return new ConnectSchema(type, fields, items, false, logicalType, fallback);
  }

  public ConnectSchema named(String name) {
    return named(name, 0);
  }

  public ConnectSchema named(String name, int version) {
    return with(new LogicalType(name, version, null, List.of()));
  }

  /** For a schema that has a name. */
  ConnectSchema documented(String doc) {
    LogicalType was = requireNonNull(logicalType);
    return with(new LogicalType(was.name(), was.version(), doc, was.parameters()));
  }

  ConnectSchema parameter(String key, String value) {
    LogicalType was = requireNonNullElse(logicalType, new LogicalType(null, 0, null, List.of()));
    return with(
        new LogicalType(
            was.name(),
            was.version(),
            was.doc(),
            Stream.concat(was.parameters().stream(), Stream.of(Map.entry(key, value))).toList()));
  }

  ConnectSchema withDefault(ConnectValue value) {
    return new ConnectSchema(type, fields, items, optional, logicalType, value);
  }

  private ConnectSchema with(LogicalType newType) {
    return new ConnectSchema(type, fields, items, optional, newType, fallback);
  }

  public Field field(String name) {
    return new Field(name, this, new JsonBuffer(name.length() + 3).field(name).take());
  }
}
