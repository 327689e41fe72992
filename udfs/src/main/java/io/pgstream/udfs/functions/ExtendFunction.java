package io.pgstream.udfs.functions;

import io.pgstream.udfs.event.Envelope;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.jspecify.annotations.Nullable;

/** {@code pgstream_extend(envelope, path, value)}: the envelope with the value at that path. */
public final class ExtendFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;

  public @Nullable String eval(
      @Nullable String envelope, @Nullable String path, @Nullable Object value) {
    if (envelope == null || path == null) {
      return null;
    }
    List<String> steps = steps(path);
    Json json = Json.parseInOrder(envelope);
    if (Envelope.FIELDS.contains(steps.get(0)) && json.get(steps.get(0)).isNull()) {
      return envelope; // The event does not have that row.
    }
    return put(json, steps, Json.parseInOrder(SqlValues.write(value, new JsonBuffer()).toString()))
        .compact();
  }

  private static Json put(Json target, List<String> steps, Json value) {
    if (steps.isEmpty()) {
      return value;
    }
    Json.Obj object =
        target instanceof Json.Obj given ? given : new Json.Obj(new LinkedHashMap<>());
    object
        .fields()
        .put(steps.get(0), put(object.get(steps.get(0)), steps.subList(1, steps.size()), value));
    return object;
  }

  /** Unlike a subscription's extension, it may replace a column, which is how one is masked. */
  private static List<String> steps(String path) {
    List<String> steps = List.of(path.split("\\.", -1));
    if (steps.contains("") || steps.size() > 32) {
      throw new InvalidValueException(
          "The path of pgstream_extend must be 1 to 32 names with dots between them.");
    } else if (Envelope.FIELDS.contains(steps.get(0)) && !path.matches("(new|old)\\..*")) {
      throw new InvalidValueException(
          "The path of pgstream_extend collides with the envelope's own field \""
              + steps.get(0)
              + "\". Choose another name.");
    }
    return steps;
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory types) {
    return Signatures.of(
        DataTypes.STRING(),
        call -> Signatures.constant(call, 1).ifPresent(ExtendFunction::steps),
        Signatures.STRING,
        Signatures.STRING,
        InputTypeStrategies.ANY);
  }
}
