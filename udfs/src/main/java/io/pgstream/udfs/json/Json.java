package io.pgstream.udfs.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A jsonb value: numbers are exact, and an object has each key once, in jsonb's order. */
@Internal
public sealed interface Json {

  /** Shorter keys first, then by their bytes. */
  Comparator<String> KEY_ORDER = Json::compareKeys;

  enum Null implements Json {
    VALUE
  }

  record Bool(boolean value) implements Json {}

  record Num(BigDecimal value) implements Json {}

  record Str(String value) implements Json {}

  record Arr(List<Json> items) implements Json {}

  record Obj(Map<String, Json> fields) implements Json {
    public Obj() {
      this(new TreeMap<>(KEY_ORDER));
    }
  }

  static Json parse(String text) {
    return JsonReader.read(text, Obj::new);
  }

  /** With each object's fields in the order of the text. */
  static Json parseInOrder(String text) {
    return JsonReader.read(text, () -> new Obj(new LinkedHashMap<>()));
  }

  /**
   * For what anyone may have written: null if there are no bytes, and a string if they are no JSON.
   */
  static Json ofRecord(byte @Nullable [] utf8) {
    if (utf8 == null) {
      return Null.VALUE;
    }
    String text = new String(utf8, UTF_8);
    try {
      return parseInOrder(text);
    } catch (InvalidValueException e) {
      return new Str(text);
    }
  }

  private static int compareKeys(String left, String right) {
    if (isAscii(left) && isAscii(right)) {
      return left.length() != right.length()
          ? left.length() - right.length()
          : left.compareTo(right);
    }
    byte[] a = left.getBytes(UTF_8);
    byte[] b = right.getBytes(UTF_8);
    return a.length != b.length ? a.length - b.length : Arrays.compareUnsigned(a, b);
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 0x7f) {
        return false;
      }
    }
    return true;
  }

  /** jsonb's equality, by which 1.0 is 1. */
  default boolean isSameAs(Json other) {
    if (this instanceof Num a && other instanceof Num b) {
      return a.value().compareTo(b.value()) == 0;
    } else if (this instanceof Arr && other instanceof Arr) {
      return items().size() == other.items().size()
          && IntStream.range(0, items().size())
              .allMatch(i -> items().get(i).isSameAs(other.items().get(i)));
    } else if (this instanceof Obj && other instanceof Obj) {
      return fields().keySet().equals(other.fields().keySet())
          && fields().keySet().stream().allMatch(key -> get(key).isSameAs(other.get(key)));
    }
    return equals(other);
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

  /** The texts of an array's items. */
  default List<String> texts() {
    return items().stream().map(Json::text).toList();
  }

  default boolean isTrue() {
    return this instanceof Bool bool && bool.value();
  }

  default boolean isNull() {
    return this instanceof Null;
  }

  /** A string's text, and anything else as compact JSON. */
  default String text() {
    return this instanceof Str string ? string.value() : compact();
  }

  default @Nullable String textOrNull() {
    return isNull() ? null : text();
  }

  default String compact() {
    return new JsonBuffer().value(this).toString();
  }

  /** A whole number's low 32 bits, which is how an unsigned oid is held. */
  default int intValue() {
    return (int) Long.parseLong(text());
  }
}
