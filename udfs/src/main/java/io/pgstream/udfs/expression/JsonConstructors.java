package io.pgstream.udfs.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.ToJson;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Builds json, whose text is kept to the space, and jsonb, which is that text parsed. */
final class JsonConstructors {
  private static final Pattern NUMBER = Pattern.compile("-?\\d.*");

  private JsonConstructors() {}

  static void register(Library library) {
    library.add("to_jsonb?|row_to_json|array_to_json", a -> result(a, json(a.type(0), a.get(0))));
    library.add(
        "jsonb?_build_array",
        a ->
            result(
                a,
                IntStream.range(0, a.count())
                    .mapToObj(i -> json(a.type(i), a.values()[i]))
                    .collect(joining(", ", "[", "]"))));
    library.add("jsonb?_build_object", JsonConstructors::object);
  }

  private static Object result(Arguments a, String json) {
    return a.result().oid() == Oids.JSONB ? Json.parse(MemoryLimit.checkedJson(json)) : json;
  }

  private static Object object(Arguments a) {
    if (a.count() % 2 != 0) {
      throw new InvalidValueException("argument list must have even number of elements");
    }
    StringJoiner object = new StringJoiner(", ", "{", "}");
    for (int i = 0; i < a.count(); i += 2) {
      Object key = a.values()[i];
      if (key == null) {
        throw new InvalidValueException("key must not be null");
      } else if (key instanceof ArrayValue
          || key instanceof Row
          || key instanceof Json
          || a.type(i).oid() == Oids.JSON
          || a.type(i) instanceof PgType.Hstore) {
        throw new InvalidValueException("key value must be scalar, not array, composite, or json");
      }
      String name = json(a.type(i), key);
      object.add(
          (name.startsWith("\"") ? name : quoted(name))
              + " : "
              + json(a.type(i + 1), a.values()[i + 1]));
    }
    return result(a, object.toString());
  }

  private static String json(PgType type, @Nullable Object value) {
    if (value == null || value instanceof Boolean) {
      return String.valueOf(value);
    } else if (value instanceof ArrayValue array) {
      return array.joined(element -> json(ArrayValue.elementOf(type), element), "[", ",", "]");
    } else if (type instanceof PgType.Composite composite) {
      StringJoiner object = new StringJoiner(",", "{", "}");
      for (int i = 0; i < composite.fields().size(); i++) {
        PgType.Field field = composite.fields().get(i);
        object.add(
            quoted(field.name())
                + ":"
                + json(field.type(), Input.column(field.type(), (Row) value, i)));
      }
      return object.toString();
    }
    String text = Output.text(type, value);
    return switch (type.oid()) {
      case Oids.JSON, Oids.JSONB -> text;
      case Oids.INT2, Oids.INT4, Oids.INT8, Oids.FLOAT4, Oids.FLOAT8, Oids.NUMERIC ->
          NUMBER.matcher(text).matches() ? text : quoted(text);
      case Oids.TIMESTAMP, Oids.TIMESTAMPTZ ->
          quoted(text.replaceFirst(" ", "T").replace("+00", "+00:00"));
      default ->
          type instanceof PgType.Hstore || type instanceof PgType.Vector
              ? nested(type, text)
              : quoted(text);
    };
  }

  private static String nested(PgType type, String text) {
    JsonBuffer out = new JsonBuffer();
    ToJson.write(type, text.getBytes(UTF_8), out);
    return type instanceof PgType.Hstore
        ? Output.jsonb(Json.parse(MemoryLimit.checkedJson(out.toString())))
        : out.toString();
  }

  private static String quoted(String text) {
    return new JsonBuffer().string(text).toString();
  }
}
