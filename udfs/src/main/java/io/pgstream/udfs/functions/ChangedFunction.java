package io.pgstream.udfs.functions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.JsonText;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.TypeInference;
import org.jspecify.annotations.Nullable;

/** {@code pgstream_changed(envelope, name)}: {@code new.name IS DISTINCT FROM old.name}. */
@Internal
public final class ChangedFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;
  private static final byte[] NEW = "new".getBytes(UTF_8);
  private static final byte[] OLD = "old".getBytes(UTF_8);

  public @Nullable Boolean eval(@Nullable StringData envelope, @Nullable StringData name) {
    if (envelope == null || name == null) {
      return null;
    }
    JsonText json = JsonText.of(envelope.toBytes());
    byte[] column = name.toBytes();
    return !json.get(NEW).get(column).isSameAs(json.get(OLD).get(column));
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory types) {
    return Signatures.of(DataTypes.BOOLEAN(), call -> {}, Signatures.UTF8, Signatures.UTF8);
  }
}
