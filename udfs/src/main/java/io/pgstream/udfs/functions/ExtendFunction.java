package io.pgstream.udfs.functions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.format.Envelope;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.JsonFields;
import io.pgstream.udfs.json.JsonText;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.jspecify.annotations.Nullable;

/** {@code pgstream_extend(envelope, path, value)}: the envelope with the value at that path. */
@Internal
public final class ExtendFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;

  private static final int MAX_REMEMBERED = 1000;

  /** Paths are nearly always constants. */
  private transient @Nullable Map<String, List<byte[]>> paths;

  private transient byte @Nullable [] lastResult;
  private transient @Nullable List<ByteBuffer> lastNames;

  public @Nullable StringData eval(
      @Nullable StringData envelope, @Nullable String path, @Nullable Object value) {
    if (envelope == null || path == null) {
      return null;
    }
    if (paths == null || paths.size() > MAX_REMEMBERED) {
      paths = new HashMap<>();
    }
    List<byte[]> steps = paths.computeIfAbsent(path, ExtendFunction::steps);
    JsonText json = JsonText.of(envelope.toBytes());
    if (!json.isObject()
        || ((path.startsWith("new.") || path.startsWith("old."))
            && json.get(steps.get(0)).isNull())) {
      return envelope; // It has no fields, as a manual event may not, or it does not have that row.
    }
    JsonBuffer out = new JsonBuffer(json.to() + 128);
    if (path.startsWith("new.") || path.startsWith("old.")) {
      return StringData.fromBytes(put(json, steps, value, out).take());
    }
    List<ByteBuffer> names = namesOf(json);
    ByteBuffer name = ByteBuffer.wrap(steps.get(0));
    // Until this call has succeeded, the names are of no envelope.
    lastResult = null;
    if (names.contains(name)) {
      put(json, steps, value, out);
    } else {
      append(json, !names.isEmpty(), steps, value, out);
      names.add(name);
    }
    lastResult = out.take();
    lastNames = names;
    return StringData.fromBytes(lastResult);
  }

  /** Calls are mostly nested, and then the envelope is scanned only by the first. */
  private List<ByteBuffer> namesOf(JsonText envelope) {
    if (envelope.bytes() == lastResult && lastNames != null) {
      return lastNames;
    }
    List<ByteBuffer> names = new ArrayList<>();
    for (JsonFields fields = envelope.fields(); fields.next(); ) {
      names.add(fields.nameBytes());
    }
    return names;
  }

  /** Replaces every field of that name, so that a repeated one cannot escape a mask. */
  private static JsonBuffer put(
      JsonText target, List<byte[]> steps, @Nullable Object value, JsonBuffer out) {
    if (steps.isEmpty()) {
      return SqlValues.write(value, out);
    }
    byte[] name = steps.get(0);
    List<byte[]> rest = steps.subList(1, steps.size());
    int copied = target.from();
    for (JsonFields fields = target.fields(); fields.next(); ) {
      if (fields.nameIs(name)) {
        JsonText old = fields.value();
        put(old, rest, value, out.raw(target.bytes(), copied, old.from()));
        copied = old.to();
      }
    }
    return copied > target.from()
        ? out.raw(target.bytes(), copied, target.to())
        : append(target, target.fields().next(), steps, value, out);
  }

  private static JsonBuffer append(
      JsonText target,
      boolean hasFields,
      List<byte[]> steps,
      @Nullable Object value,
      JsonBuffer out) {
    if (hasFields) {
      out.raw(target.bytes(), target.from(), target.to() - 1).raw(',');
    } else {
      out.raw('{');
    }
    byte[] name = steps.get(0);
    out.string(name, 0, name.length).raw(':');
    return put(JsonText.NULL, steps.subList(1, steps.size()), value, out).raw('}');
  }

  /** Unlike a subscription's extension, it may replace a column, which is how one is masked. */
  private static List<byte[]> steps(String path) {
    List<String> steps = List.of(path.split("\\.", -1));
    if (steps.contains("") || steps.size() > 32) {
      throw new InvalidValueException(
          "The path of pgstream_extend must be 1 to 32 names with dots between them.");
    } else if (Envelope.FIELDS.contains(steps.get(0)) && !path.matches("(?s)(new|old)\\..*")) {
      throw new InvalidValueException(
          "The path of pgstream_extend collides with the envelope's own field \""
              + steps.get(0)
              + "\". Choose another name.");
    }
    return steps.stream().map(step -> step.getBytes(UTF_8)).toList();
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory types) {
    return Signatures.of(
        Signatures.UTF8_TYPE,
        call -> Signatures.constant(call, 1).ifPresent(ExtendFunction::steps),
        Signatures.UTF8,
        Signatures.STRING,
        InputTypeStrategies.ANY);
  }
}
