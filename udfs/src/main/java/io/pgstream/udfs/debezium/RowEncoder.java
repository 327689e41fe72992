package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Chosen columns of a table as a Connect struct. A column whose value does not fit its type is
 * given as Postgres's text, and that record's schema says so.
 */
final class RowEncoder {
  private final int[] columns;
  private final List<Encoding> encodings = new ArrayList<>();
  private final List<ConnectSchema.Field> fields = new ArrayList<>();

  /** Names that the table does not have are left out. */
  RowEncoder(Table table, Definition definition, DebeziumOptions options, List<String> names) {
    Encodings byType = new Encodings(options, definition.types());
    columns = names.stream().mapToInt(table::indexOf).filter(index -> index >= 0).toArray();
    for (int index : columns) {
      Column column = table.columns().get(index);
      Encoding encoding = byType.of(column.type(), column.modifier());
      encodings.add(encoding);
      fields.add(schemaOf(encoding, definition.required().get(column.name())).field(column.name()));
    }
  }

  /**
   * Only a column that cannot be null has its default, which Connect would put in place of a null.
   */
  private static ConnectSchema schemaOf(Encoding encoding, @Nullable Json fallback) {
    if (fallback == null) {
      return encoding.schema();
    }
    ConnectSchema required = encoding.schema().required();
    if (fallback.isNull() || Set.of("struct", "map").contains(required.type())) {
      return required;
    }
    try {
      byte[] text = fallback.text().getBytes(UTF_8);
      return required.withDefault(encoding.reader().read(text, 0, text.length));
    } catch (RuntimeException e) {
      return required;
    }
  }

  boolean isEmpty() {
    return fields.isEmpty();
  }

  boolean lacksOnlyStrings(Row row) {
    return IntStream.range(0, columns.length)
        .allMatch(
            i -> !row.isAbsent(columns[i]) || encodings.get(i).schema().type().equals("string"));
  }

  /**
   * @param absent stands for a value that the log does not have
   * @param asText the fields to give as text, to which this adds those that do not fit
   */
  ConnectValue encode(@Nullable Row row, BitSet asText, ConnectValue absent) {
    if (row == null) {
      return ConnectValue.NULL;
    }
    ConnectValue[] values = new ConnectValue[columns.length];
    for (int i = 0; i < columns.length; i++) {
      int column = columns[i];
      try {
        values[i] =
            row.isNull(column)
                ? (row.isAbsent(column) ? absent : ConnectValue.NULL)
                : (asText.get(i) ? Encoding.TEXT : encodings.get(i))
                    .reader()
                    .read(row.bytes(), row.start(column), row.end(column));
      } catch (RuntimeException e) {
        asText.set(i);
        values[i] = new ConnectValue.Text(row.bytes(), row.start(column), row.end(column));
      }
    }
    return ConnectValue.struct(values);
  }

  ConnectSchema schema(BitSet asText) {
    List<ConnectSchema.Field> all = new ArrayList<>(fields);
    asText.stream().forEach(i -> all.set(i, Encoding.TEXT.schema().field(fields.get(i).name())));
    return ConnectSchema.struct(all);
  }
}
