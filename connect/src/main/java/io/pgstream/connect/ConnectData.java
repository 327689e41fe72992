package io.pgstream.connect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.debezium.ConnectRecord;
import io.pgstream.udfs.debezium.ConnectSchema;
import io.pgstream.udfs.debezium.ConnectValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/** pgstream's schemas and values as Connect's own. An instance is for one thread. */
final class ConnectData {
  private static final int MAX_CACHED = 20_000;

  /** Transforms and converters remember schemas, so a table's must stay the same object. */
  private final IdentityHashMap<ConnectSchema, Schema> schemas = new IdentityHashMap<>();

  SchemaAndValue of(@Nullable ConnectRecord record) {
    if (record == null) {
      return SchemaAndValue.NULL;
    } else if (schemas.size() > MAX_CACHED) {
      schemas.clear();
    }
    Schema schema = schema(record.schema());
    return new SchemaAndValue(schema, value(schema, record.value()));
  }

  private Schema schema(ConnectSchema ours) {
    Schema known = schemas.get(ours);
    if (known == null) {
      known = build(ours);
      schemas.put(ours, known);
    }
    return known;
  }

  private Schema build(ConnectSchema ours) {
    SchemaBuilder builder =
        switch (ours.type()) {
          case "array" -> SchemaBuilder.array(schema(requireNonNull(ours.items())));
          case "map" ->
              SchemaBuilder.map(Schema.STRING_SCHEMA, schema(requireNonNull(ours.items())));
          case "float" -> SchemaBuilder.float32();
          case "double" -> SchemaBuilder.float64();
          default -> SchemaBuilder.type(Schema.Type.valueOf(ours.type().toUpperCase(Locale.ROOT)));
        };
    ours.fields().forEach(field -> builder.field(field.name(), schema(field.schema())));
    if (ours.optional()) {
      builder.optional();
    }
    ConnectSchema.LogicalType logical = ours.logicalType();
    if (logical != null) {
      builder
          .name(logical.name())
          .version(logical.version() > 0 ? logical.version() : null)
          .doc(logical.doc());
      logical.parameters().forEach(entry -> builder.parameter(entry.getKey(), entry.getValue()));
    }
    if (!(ours.fallback() instanceof ConnectValue.Null)) {
      builder.defaultValue(value(builder, ours.fallback()));
    }
    return builder.build();
  }

  private static @Nullable Object value(Schema schema, ConnectValue value) {
    if (value instanceof ConnectValue.Text text) {
      return text.string();
    } else if (value instanceof ConnectValue.Int number) {
      return number(schema, number.value());
    } else if (value instanceof ConnectValue.Struct ours) {
      Struct struct = new Struct(schema);
      for (Field field : schema.fields()) {
        Object item = value(field.schema(), ours.values().get(field.index()));
        if (item != null) {
          struct.put(field, item);
        }
      }
      return struct;
    } else if (value instanceof ConnectValue.Bool bool) {
      return bool.value();
    } else if (value instanceof ConnectValue.Real real) {
      return real.value();
    } else if (value instanceof ConnectValue.Bytes bytes) {
      // Debezium has a bytea as a buffer, and the bytes inside its own types as an array.
      return Decimal.LOGICAL_NAME.equals(schema.name())
          ? Decimal.toLogical(schema, bytes.value())
          : schema.name() == null && schema.isOptional()
              ? ByteBuffer.wrap(bytes.value())
              : bytes.value();
    } else if (value instanceof ConnectValue.Array array) {
      List<@Nullable Object> items = new ArrayList<>();
      array.items().forEach(item -> items.add(value(schema.valueSchema(), item)));
      return items;
    } else if (value instanceof ConnectValue.Entries map) {
      Map<String, @Nullable Object> entries = new LinkedHashMap<>();
      map.entries().forEach((key, item) -> entries.put(key, value(schema.valueSchema(), item)));
      return entries;
    }
    return null;
  }

  private static Object number(Schema schema, long number) {
    return switch (requireNonNullElse(schema.name(), "")) {
      case Date.LOGICAL_NAME -> Date.toLogical(schema, (int) number);
      case Time.LOGICAL_NAME -> Time.toLogical(schema, (int) number);
      case Timestamp.LOGICAL_NAME -> Timestamp.toLogical(schema, number);
      default ->
          switch (schema.type()) {
            case INT16 -> (Object) (short) number;
            case INT32 -> (Object) (int) number;
            default -> (Object) number;
          };
    };
  }
}
