package io.pgstream.udfs.functions;

import io.pgstream.udfs.json.Json;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.TypeInference;
import org.jspecify.annotations.Nullable;

/** {@code pgstream_changed(envelope, name)}: {@code new.name IS DISTINCT FROM old.name}. */
public final class ChangedFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;

  public @Nullable Boolean eval(@Nullable String envelope, @Nullable String name) {
    if (envelope == null || name == null) {
      return null;
    }
    Json json = Json.parseInOrder(envelope);
    return !json.get("new").get(name).isSameAs(json.get("old").get(name));
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory types) {
    return Signatures.of(DataTypes.BOOLEAN(), call -> {}, Signatures.STRING, Signatures.STRING);
  }
}
