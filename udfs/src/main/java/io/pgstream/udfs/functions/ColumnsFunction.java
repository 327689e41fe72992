package io.pgstream.udfs.functions;

import io.pgstream.udfs.json.Json;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.jspecify.annotations.Nullable;

/** {@code pgstream_columns(envelope, names)}: only those columns in {@code new} and {@code old}. */
public final class ColumnsFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;

  public @Nullable String eval(@Nullable String envelope, String @Nullable [] names) {
    if (envelope == null || names == null) {
      return envelope;
    }
    Json json = Json.parseInOrder(envelope);
    for (String side : List.of("new", "old")) {
      if (json.get(side) instanceof Json.Obj row) {
        row.fields().keySet().retainAll(Arrays.asList(names));
      }
    }
    return json.compact();
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory types) {
    return Signatures.of(
        DataTypes.STRING(),
        call -> {},
        Signatures.STRING,
        InputTypeStrategies.explicit(DataTypes.ARRAY(DataTypes.STRING())));
  }
}
