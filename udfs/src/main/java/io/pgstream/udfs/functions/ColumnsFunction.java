package io.pgstream.udfs.functions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.JsonFields;
import io.pgstream.udfs.json.JsonText;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.jspecify.annotations.Nullable;

/** {@code pgstream_columns(envelope, names)}: only those columns in {@code new} and {@code old}. */
@Internal
public final class ColumnsFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;
  private static final byte[] NEW = "new".getBytes(UTF_8);
  private static final byte[] OLD = "old".getBytes(UTF_8);

  public @Nullable StringData eval(
      @Nullable StringData envelope, @Nullable String @Nullable [] names) {
    if (envelope == null || names == null) {
      return envelope;
    }
    JsonText json = JsonText.of(envelope.toBytes());
    if (!json.isObject()) {
      return envelope;
    }
    List<byte[]> kept =
        Stream.of(names).filter(Objects::nonNull).map(name -> name.getBytes(UTF_8)).toList();
    JsonBuffer out = new JsonBuffer().raw('{');
    for (JsonFields fields = json.fields(); fields.next(); ) {
      fields.name().writeTo(out.next()).raw(':');
      if ((fields.nameIs(NEW) || fields.nameIs(OLD)) && fields.value().isObject()) {
        keep(fields.value().fields(), kept, out);
      } else {
        fields.value().writeTo(out);
      }
    }
    return StringData.fromBytes(out.raw('}').take());
  }

  private static void keep(JsonFields columns, List<byte[]> kept, JsonBuffer out) {
    out.raw('{');
    while (columns.next()) {
      for (byte[] name : kept) {
        if (columns.nameIs(name)) {
          columns.value().writeTo(columns.name().writeTo(out.next()).raw(':'));
          break;
        }
      }
    }
    out.raw('}');
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory types) {
    return Signatures.of(
        Signatures.UTF8_TYPE,
        call -> {},
        Signatures.UTF8,
        InputTypeStrategies.explicit(DataTypes.ARRAY(DataTypes.STRING())));
  }
}
