package io.pgstream.udfs.format;

import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.ToJson;
import io.pgstream.udfs.value.TypeTree;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Writes chosen columns of a table's rows as a JSON object. */
@Internal
public final class RowWriter {
  private final int[] columns;
  private final byte[][] labels;
  private final PgType[] types;

  /** Names that the table does not have are left out. */
  public RowWriter(Table table, TypeTree typeTree, List<String> names) {
    columns = names.stream().mapToInt(table::indexOf).filter(index -> index >= 0).toArray();
    labels = new byte[columns.length][];
    types = new PgType[columns.length];
    for (int i = 0; i < columns.length; i++) {
      Column column = table.columns().get(columns[i]);
      labels[i] = new JsonBuffer().raw(i == 0 ? "" : ",").string(column.name()).raw(':').take();
      types[i] = typeTree.resolve(column.type());
    }
  }

  public boolean isEmpty() {
    return columns.length == 0;
  }

  /**
   * As a Kafka key, whose bytes must be a trigger's: a composite has its fields in jsonb's order.
   */
  public byte[] key(Row row, JsonBuffer out) {
    out.raw('{');
    for (int i = 0; i < columns.length; i++) {
      out.raw(labels[i]);
      if (types[i] instanceof PgType.Scalar) {
        ToJson.write(types[i], row, columns[i], out);
      } else {
        JsonBuffer value = new JsonBuffer();
        ToJson.write(types[i], row, columns[i], value);
        out.value(Json.parse(value.toString()));
      }
    }
    return out.raw('}').take();
  }

  JsonBuffer write(@Nullable Row row, JsonBuffer out) {
    if (row == null) {
      return out.nothing();
    }
    out.raw('{');
    for (int i = 0; i < columns.length; i++) {
      ToJson.write(types[i], row, columns[i], out.raw(labels[i]));
    }
    return out.raw('}');
  }
}
