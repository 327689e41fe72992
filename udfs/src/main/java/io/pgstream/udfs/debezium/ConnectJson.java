package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.Base64;
import java.util.IdentityHashMap;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/** Writes records as Connect's JsonConverter does. An instance is for one thread. */
@Internal
public final class ConnectJson {
  private static final Pattern JACKSON_ESCAPES =
      Pattern.compile("\\\\\\\\|\\\\u00[0-9a-f]{2}|[^\\x{0}-\\x{ffff}]");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(u.{4}|.)");
  private static final int MAX_CACHED_SCHEMAS = 16;

  private final JsonBuffer out = new JsonBuffer();
  private final boolean withSchemas;

  /** The start of a record that carries a schema, which is the same for nearly all of a table's. */
  private final IdentityHashMap<ConnectSchema, byte[]> openings = new IdentityHashMap<>();

  public ConnectJson(boolean withSchemas) {
    this.withSchemas = withSchemas;
  }

  public byte[] value(ConnectRecord record) {
    if (!withSchemas) {
      return payload(record);
    }
    return write(record.schema(), record.value(), out.raw(opening(record.schema())))
        .raw('}')
        .take();
  }

  /** A key picks the partition, so it is escaped to the byte as Connect escapes it. */
  public byte[] key(ConnectRecord record) {
    byte[] payload = escapedAsByJackson(payload(record));
    return withSchemas ? out.raw(opening(record.schema())).raw(payload).raw('}').take() : payload;
  }

  /** In a header, Connect escapes only quotes and backslashes. */
  public byte[] header(ConnectRecord record) {
    return ESCAPE
        .matcher(new String(payload(record), UTF_8))
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group().matches("\\\\[\\\\\"]")
                        ? found.group()
                        : Json.parse('"' + found.group() + '"').text()))
        .getBytes(UTF_8);
  }

  /** The value alone, with no schema. */
  public byte[] payload(ConnectRecord record) {
    return write(record.schema(), record.value(), out).take();
  }

  private byte[] opening(ConnectSchema schema) {
    if (openings.size() > MAX_CACHED_SCHEMAS) {
      openings.clear();
    }
    return openings.computeIfAbsent(
        schema,
        unseen -> open(unseen, new JsonBuffer().raw("{\"schema\":")).raw("},\"payload\":").take());
  }

  static JsonBuffer write(ConnectSchema schema, ConnectValue value, JsonBuffer out) {
    if (value instanceof ConnectValue.Text text) {
      return out.string(text.utf8(), text.from(), text.to());
    } else if (value instanceof ConnectValue.Int number) {
      return out.number(number.value());
    } else if (value instanceof ConnectValue.Struct struct) {
      out.raw('{');
      for (int i = 0; i < struct.values().size(); i++) {
        ConnectSchema.Field field = schema.fields().get(i);
        write(field.schema(), struct.values().get(i), out.next().raw(field.label()));
      }
      return out.raw('}');
    } else if (value instanceof ConnectValue.Bool bool) {
      return out.raw(String.valueOf(bool.value()));
    } else if (value instanceof ConnectValue.Real real) {
      return Double.isFinite(real.value().doubleValue())
          ? out.raw(real.value().toString())
          : out.string(real.value().toString());
    } else if (value instanceof ConnectValue.Bytes bytes) {
      return out.raw('"').raw(Base64.getEncoder().encode(bytes.value())).raw('"');
    } else if (value instanceof ConnectValue.Array array) {
      out.raw('[');
      array.items().forEach(item -> write(requireNonNull(schema.items()), item, out.next()));
      return out.raw(']');
    } else if (value instanceof ConnectValue.Entries map) {
      out.raw('{');
      map.entries()
          .forEach((key, item) -> write(requireNonNull(schema.items()), item, out.field(key)));
      return out.raw('}');
    }
    return out.nothing();
  }

  /**
   * A schema's attributes in JsonConverter's order. The object is left open, for a field's name.
   */
  private static JsonBuffer open(ConnectSchema schema, JsonBuffer out) {
    out.raw('{').field("type").string(schema.type());
    if (schema.type().equals("struct")) {
      out.field("fields").raw('[');
      schema
          .fields()
          .forEach(
              field ->
                  open(field.schema(), out.next()).field("field").string(field.name()).raw('}'));
      out.raw(']');
    } else if (schema.type().equals("map")) {
      open(ConnectSchema.of("string").required(), out.field("keys")).raw('}');
      open(requireNonNull(schema.items()), out.field("values")).raw('}');
    } else if (schema.items() != null) {
      open(schema.items(), out.field("items")).raw('}');
    }
    out.field("optional").raw(String.valueOf(schema.optional()));
    if (schema.logicalType() != null) {
      write(schema.logicalType(), out);
    }
    return schema.fallback() instanceof ConnectValue.Null
        ? out
        : write(schema, schema.fallback(), out.field("default"));
  }

  private static void write(ConnectSchema.LogicalType logicalType, JsonBuffer out) {
    if (logicalType.name() != null) {
      out.field("name").string(logicalType.name());
    }
    if (logicalType.version() > 0) {
      out.field("version").number(logicalType.version());
    }
    if (logicalType.doc() != null) {
      out.field("doc").string(logicalType.doc());
    }
    if (!logicalType.parameters().isEmpty()) {
      out.field("parameters").raw('{');
      logicalType.parameters().forEach(entry -> out.field(entry.getKey()).string(entry.getValue()));
      out.raw('}');
    }
  }

  /** Jackson writes hexadecimal digits in upper case, and escapes what is beyond 16 bits. */
  private static byte[] escapedAsByJackson(byte[] json) {
    for (byte b : json) {
      if (b < 0 || b == '\\') {
        return JACKSON_ESCAPES
            .matcher(new String(json, UTF_8))
            .replaceAll(found -> Matcher.quoteReplacement(escape(found.group())))
            .getBytes(UTF_8);
      }
    }
    return json;
  }

  private static String escape(String found) {
    return found.startsWith("\\")
        ? found.toUpperCase(Locale.ROOT).replace('U', 'u')
        : found
            .chars()
            .mapToObj(half -> String.format(Locale.ROOT, "\\u%04X", half))
            .collect(joining());
  }
}
