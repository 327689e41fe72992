package io.pgstream.connect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.debezium.ConnectRecord;
import io.pgstream.udfs.debezium.ConnectSchema;
import io.pgstream.udfs.debezium.ConnectValue;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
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

  /**
   * {@code Struct.put} checks a value's class and walks all that is nested in it, which takes an
   * eighth of a record's time.
   */
  private static final VarHandle STRUCT_VALUES = structValues();

  /** Makes Connect's values of one schema. It is not given a null. */
  private interface Reader {
    Object read(ConnectValue value);
  }

  /** Transforms and converters remember schemas, so a table's must stay the same object. */
  private final IdentityHashMap<ConnectSchema, Schema> schemas = new IdentityHashMap<>();

  private final IdentityHashMap<ConnectSchema, Reader> readers = new IdentityHashMap<>();

  SchemaAndValue of(@Nullable ConnectRecord record) {
    if (record == null) {
      return SchemaAndValue.NULL;
    } else if (schemas.size() > MAX_CACHED) {
      schemas.clear();
      readers.clear();
    }
    Schema schema = schema(record.schema());
    return new SchemaAndValue(
        schema,
        read(readers.computeIfAbsent(record.schema(), ours -> readerOf(schema)), record.value()));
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
      builder.defaultValue(readerOf(builder).read(ours.fallback()));
    }
    return builder.build();
  }

  private static @Nullable Object read(Reader reader, ConnectValue value) {
    return value instanceof ConnectValue.Null ? null : reader.read(value);
  }

  private static Reader readerOf(Schema schema) {
    return switch (requireNonNullElse(schema.name(), "")) {
      case Date.LOGICAL_NAME -> value -> Date.toLogical(schema, (int) whole(value));
      case Time.LOGICAL_NAME -> value -> Time.toLogical(schema, (int) whole(value));
      case Timestamp.LOGICAL_NAME -> value -> Timestamp.toLogical(schema, whole(value));
      case Decimal.LOGICAL_NAME -> value -> Decimal.toLogical(schema, bytes(value));
      default ->
          switch (schema.type()) {
            case STRING -> value -> ((ConnectValue.Text) value).string();
            case BOOLEAN -> value -> ((ConnectValue.Bool) value).value();
            case INT8 -> value -> (byte) whole(value);
            case INT16 -> value -> (short) whole(value);
            case INT32 -> value -> (int) whole(value);
            case INT64 -> ConnectData::whole;
            case FLOAT32, FLOAT64 -> value -> ((ConnectValue.Real) value).value();
            // Debezium has a bytea as a buffer, and the bytes inside its own types as an array.
            case BYTES ->
                schema.name() == null && schema.isOptional()
                    ? value -> ByteBuffer.wrap(bytes(value))
                    : ConnectData::bytes;
            case ARRAY -> arrayOf(readerOf(schema.valueSchema()));
            case MAP -> mapOf(readerOf(schema.valueSchema()));
            case STRUCT -> structOf(schema);
          };
    };
  }

  private static long whole(ConnectValue value) {
    return ((ConnectValue.Int) value).value();
  }

  private static byte[] bytes(ConnectValue value) {
    return ((ConnectValue.Bytes) value).value();
  }

  private static Reader arrayOf(Reader item) {
    return value -> {
      List<@Nullable Object> items = new ArrayList<>();
      ((ConnectValue.Array) value).items().forEach(one -> items.add(read(item, one)));
      return items;
    };
  }

  private static Reader mapOf(Reader item) {
    return value -> {
      Map<String, @Nullable Object> entries = new LinkedHashMap<>();
      ((ConnectValue.Entries) value)
          .entries()
          .forEach((key, one) -> entries.put(key, read(item, one)));
      return entries;
    };
  }

  private static Reader structOf(Schema schema) {
    Reader[] fields =
        schema.fields().stream().map(field -> readerOf(field.schema())).toArray(Reader[]::new);
    return value -> {
      Struct struct = new Struct(schema);
      @Nullable Object[] values = (Object[]) STRUCT_VALUES.get(struct);
      List<ConnectValue> ours = ((ConnectValue.Struct) value).values();
      for (int i = 0; i < fields.length; i++) {
        values[i] = read(fields[i], ours.get(i));
      }
      return struct;
    };
  }

  private static VarHandle structValues() {
    try {
      return MethodHandles.privateLookupIn(Struct.class, MethodHandles.lookup())
          .findVarHandle(Struct.class, "values", Object[].class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the Kafka Connect that pgstream was built with", e);
    }
  }
}
