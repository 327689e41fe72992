package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Chosen columns of a table as a Connect struct. A column whose value does not fit its type is
 * written as Postgres's text, and that record's schema says so.
 */
public final class Struct {
  private static final Pattern JACKSON_ESCAPES =
      Pattern.compile("\\\\\\\\|\\\\u00[0-9a-f]{2}|[^\\x{0}-\\x{ffff}]");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(u.{4}|.)");

  private record Field(
      int column, String name, byte[] label, Encoding encoding, ConnectSchema schema) {}

  private final List<Field> fields = new ArrayList<>();

  public Struct(Table table, Definition definition, DebeziumOptions options, List<String> names) {
    Encodings encodings = new Encodings(options, definition.types());
    for (String name : names) {
      int index = table.indexOf(name);
      if (index >= 0) {
        Column column = table.columns().get(index);
        Encoding encoding = encodings.of(column.type(), column.modifier());
        byte[] label =
            new JsonBuffer().raw(fields.isEmpty() ? "" : ",").string(name).raw(':').take();
        fields.add(
            new Field(
                index, name, label, encoding, schemaOf(encoding, definition.required().get(name))));
      }
    }
  }

  /**
   * Only a column that cannot be null has its default, which Connect would put in place of a null.
   */
  private static ConnectSchema schemaOf(Encoding encoding, @Nullable Json fallback) {
    if (fallback == null || fallback.isNull()) {
      return fallback == null ? encoding.schema() : encoding.schema().required();
    }
    try {
      JsonBuffer value = new JsonBuffer();
      byte[] text = fallback.text().getBytes(UTF_8);
      encoding.writer().write(text, 0, text.length, value);
      return value.toString().startsWith("{")
          ? encoding.schema().required()
          : encoding.schema().required().with("default", value.toString());
    } catch (RuntimeException e) {
      return encoding.schema().required();
    }
  }

  public boolean isEmpty() {
    return fields.isEmpty();
  }

  /**
   * @param asText the fields to write as text, to which this adds those that do not fit
   */
  public JsonBuffer write(@Nullable Row row, BitSet asText, JsonBuffer out) {
    if (row == null) {
      return out.nothing();
    }
    out.raw('{');
    for (int i = 0; i < fields.size(); i++) {
      Field field = fields.get(i);
      int mark = out.raw(field.label()).size();
      int column = field.column();
      if (row.isNull(column)) {
        out.nothing();
        continue;
      }
      try {
        (asText.get(i) ? Encoding.TEXT : field.encoding())
            .writer()
            .write(row.bytes(), row.start(column), row.end(column), out);
      } catch (RuntimeException e) {
        asText.set(i);
        out.truncate(mark);
        out.string(row.bytes(), row.start(column), row.end(column));
      }
    }
    return out.raw('}');
  }

  public ConnectSchema schema(BitSet asText) {
    return ConnectSchema.struct(
        IntStream.range(0, fields.size())
            .mapToObj(
                i ->
                    (asText.get(i) ? Encoding.TEXT.schema() : fields.get(i).schema())
                        .field(fields.get(i).name()))
            .toList());
  }

  /** A key picks the partition, so it is escaped to the byte as Connect escapes it. */
  public static byte[] asKey(byte[] json) {
    for (byte b : json) {
      if (b < 0 || b == '\\') {
        return escaped(new String(json, UTF_8));
      }
    }
    return json;
  }

  /** In a header, Connect escapes only quotes and backslashes. */
  public static byte[] asHeader(byte[] json) {
    return ESCAPE
        .matcher(new String(json, UTF_8))
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group().matches("\\\\[\\\\\"]")
                        ? found.group()
                        : Json.parse('"' + found.group() + '"').text()))
        .getBytes(UTF_8);
  }

  private static byte[] escaped(String json) {
    return JACKSON_ESCAPES
        .matcher(json)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group().startsWith("\\")
                        ? found.group().toUpperCase(Locale.ROOT).replace('U', 'u')
                        : found
                            .group()
                            .chars()
                            .mapToObj(half -> String.format(Locale.ROOT, "\\u%04X", half))
                            .collect(joining())))
        .getBytes(UTF_8);
  }
}
