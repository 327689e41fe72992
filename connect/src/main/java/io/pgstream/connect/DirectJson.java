package io.pgstream.connect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.JsonBuffer;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.DecimalFormat;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.json.JsonConverterConfig;
import org.jspecify.annotations.Nullable;

/**
 * Gives JsonConverter's bytes without the tree that it builds for each record, which takes a sixth
 * of the record's time. Only the common values are written here, and the converter does the rest.
 * An instance is for one thread.
 */
final class DirectJson extends JsonConverter {
  /** A transform may make a schema for each record, so the cache of their names is bounded. */
  private static final int MAX_CACHED_BYTES = 16 << 20;

  private static final int BYTES_PER_FIELD = 256;

  private final JsonBuffer out = new JsonBuffer();
  private final IdentityHashMap<Schema, byte[][]> labels = new IdentityHashMap<>();
  private final JsonBuffer label = new JsonBuffer();
  private long cachedBytes;
  private boolean withSchemas;
  private boolean decimalsInBase64;

  @Override
  public void configure(Map<String, ?> settings) {
    super.configure(settings);
    JsonConverterConfig config = new JsonConverterConfig(settings);
    withSchemas = config.schemasEnabled();
    decimalsInBase64 = config.decimalFormat() == DecimalFormat.BASE64;
  }

  @Override
  public byte[] fromConnectData(String topic, @Nullable Schema schema, @Nullable Object value) {
    if (withSchemas || schema == null || !(value instanceof Struct)) {
      return super.fromConnectData(topic, schema, value);
    } else if (cachedBytes > MAX_CACHED_BYTES) {
      labels.clear();
      cachedBytes = 0;
    }
    out.truncate(0);
    write(topic, schema, value);
    return out.take();
  }

  /** A struct has checked each value's class against its field's schema. */
  @SuppressWarnings("ReferenceEquality") // The converter compares the others.
  private void write(String topic, Schema schema, @Nullable Object value) {
    if (value instanceof String text) {
      write(out, topic, text);
    } else if (value instanceof Long || value instanceof Integer || value instanceof Short) {
      out.number(((Number) value).longValue());
    } else if (value instanceof Boolean) {
      out.raw(value.toString());
    } else if (value == null && schema.isOptional() && schema.defaultValue() == null) {
      out.nothing();
    } else if (value instanceof BigDecimal decimal && decimalsInBase64) {
      out.raw('"').raw(Base64.getEncoder().encode(Decimal.fromLogical(schema, decimal))).raw('"');
    } else if (value instanceof Struct struct && struct.schema() == schema) {
      write(topic, struct);
    } else {
      out.raw(super.fromConnectData(topic, schema, value));
    }
  }

  private void write(String topic, Struct struct) {
    List<Field> fields = struct.schema().fields();
    byte[][] names = labels.get(struct.schema());
    if (names == null) {
      names = new byte[fields.size()][];
      for (Field field : fields) {
        write(label, topic, field.name());
        cachedBytes += BYTES_PER_FIELD + 2L * label.size();
        names[field.index()] = label.take();
      }
      cachedBytes += BYTES_PER_FIELD;
      labels.put(struct.schema(), names);
    }
    out.raw('{');
    for (Field field : fields) {
      out.next().raw(names[field.index()]).raw(':');
      write(
          topic,
          field.schema(),
          field.schema().defaultValue() == null
              ? struct.get(field)
              : struct.getWithoutDefault(field.name()));
    }
    out.raw('}');
  }

  /** Jackson has its own escapes for control characters and surrogates. */
  private void write(JsonBuffer to, String topic, String text) {
    int start = to.size();
    byte[] utf8 = text.getBytes(UTF_8);
    to.string(utf8, 0, utf8.length);
    boolean isPlainAscii =
        to.size() - start == utf8.length + 2 && text.equals(new String(utf8, ISO_8859_1));
    if (!isPlainAscii && text.chars().anyMatch(c -> c < ' ' || Character.isSurrogate((char) c))) {
      to.truncate(start);
      to.raw(super.fromConnectData(topic, Schema.STRING_SCHEMA, text));
    }
  }
}
