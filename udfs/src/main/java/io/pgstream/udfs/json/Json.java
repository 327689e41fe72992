package io.pgstream.udfs.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** A jsonb value: numbers are exact, and an object has each key once, in jsonb's order. */
public sealed interface Json {

  /** Shorter keys first, then by their bytes. */
  Comparator<String> KEY_ORDER =
      Comparator.comparing(
          key -> key.getBytes(UTF_8),
          Comparator.<byte[]>comparingInt(bytes -> bytes.length)
              .thenComparing(Arrays::compareUnsigned));

  enum Null implements Json {
    VALUE
  }

  record Bool(boolean value) implements Json {}

  record Num(BigDecimal value) implements Json {}

  record Str(String value) implements Json {}

  record Arr(List<Json> items) implements Json {}

  record Obj(SortedMap<String, Json> fields) implements Json {
    public Obj() {
      this(new TreeMap<>(KEY_ORDER));
    }
  }

  static Json parse(String text) {
    return JsonReader.read(text);
  }

  /** The field of that name; JSON null if there is none or this is no object. */
  default Json get(String name) {
    return fields().getOrDefault(name, Null.VALUE);
  }

  /** An object's fields; none for any other value. */
  default Map<String, Json> fields() {
    return Map.of();
  }

  /** An array's items; none for any other value. */
  default List<Json> items() {
    return List.of();
  }

  default boolean isNull() {
    return this instanceof Null;
  }

  /** A string's text, and anything else as compact JSON. */
  default String text() {
    return this instanceof Str string ? string.value() : compact();
  }

  default String compact() {
    return new JsonBuffer().value(this).toString();
  }

  /** A whole number's low 32 bits, which is how an unsigned oid is held. */
  default int intValue() {
    return (int) Long.parseLong(text());
  }
}
