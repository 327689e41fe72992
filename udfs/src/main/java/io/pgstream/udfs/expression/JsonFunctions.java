package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions and operators on jsonb. */
final class JsonFunctions {
  private static final Pattern INDEX = Pattern.compile("\\s*([+-]?)0*(\\d{1,9})");

  private JsonFunctions() {}

  static void register(Library library) {
    library.add("jsonb_object_field", a -> a.json(0).fields().get(a.text(1)));
    library.add("jsonb_object_field_text", a -> asText(a.json(0).fields().get(a.text(1))));
    library.add("jsonb_array_element", a -> item(stored(a.json(0)), a.integer(1)));
    library.add("jsonb_array_element_text", a -> asText(item(stored(a.json(0)), a.integer(1))));
    library.add("jsonb_extract_path", a -> atPath(a.json(0), a.array(1).elements()));
    library.add("jsonb_extract_path_text", a -> asText(atPath(a.json(0), a.array(1).elements())));
    library.add("jsonb_exists", a -> has(a.json(0), a.text(1)));
    library.add("jsonb_exists_any", a -> keys(a).anyMatch(key -> has(a.json(0), key)));
    library.add("jsonb_exists_all", a -> keys(a).allMatch(key -> has(a.json(0), key)));
    library.add("jsonb_contains", a -> containsAtTop(a.json(0), a.json(1)));
    library.add("jsonb_contained", a -> containsAtTop(a.json(1), a.json(0)));
    library.add("jsonb_concat", a -> concatenate(a.json(0), a.json(1)));
    library.add("jsonb_delete", JsonFunctions::delete);
    library.add("jsonb_typeof", a -> typeOf(a.json(0)));
    library.add("jsonb_array_length", JsonFunctions::length);
    library.add("jsonb_strip_nulls", a -> stripNulls(a.json(0)));
    JsonConstructors.register(library);
  }

  static String typeOf(Json json) {
    if (json instanceof Json.Obj || json instanceof Json.Arr) {
      return json instanceof Json.Obj ? "object" : "array";
    }
    return json instanceof Json.Str
        ? "string"
        : json instanceof Json.Num ? "number" : json.isNull() ? "null" : "boolean";
  }

  private static boolean isScalar(Json json) {
    return !(json instanceof Json.Obj) && !(json instanceof Json.Arr);
  }

  /** jsonb keeps a lone scalar as an array of one, and several operators let that show. */
  private static List<Json> stored(Json json) {
    return isScalar(json) ? List.of(json) : json.items();
  }

  private static @Nullable String asText(@Nullable Json json) {
    return json == null || json.isNull()
        ? null
        : json instanceof Json.Str string ? string.value() : Output.jsonb(json);
  }

  private static @Nullable Json item(List<Json> items, long index) {
    long place = index < 0 ? index + items.size() : index;
    return place < 0 || place >= items.size() ? null : items.get((int) place);
  }

  static @Nullable Json atPath(Json root, List<@Nullable Object> path) {
    Json json = root;
    for (Object step : path) {
      if (step == null || json == null) {
        return null;
      } else if (json instanceof Json.Arr) {
        Matcher index = INDEX.matcher(step.toString());
        json =
            index.matches()
                ? item(json.items(), Long.parseLong(index.group(1) + index.group(2)))
                : null;
      } else {
        json = json.fields().get(step.toString());
      }
    }
    return json;
  }

  private static Stream<String> keys(Arguments a) {
    return a.array(1).elements().stream().filter(Objects::nonNull).map(String.class::cast);
  }

  private static boolean has(Json json, String key) {
    return json.fields().containsKey(key) || stored(json).contains(new Json.Str(key));
  }

  private static boolean containsAtTop(Json outer, Json inner) {
    return contains(
        outer, outer instanceof Json.Arr && isScalar(inner) ? new Json.Arr(List.of(inner)) : inner);
  }

  private static boolean contains(Json outer, Json inner) {
    if (isScalar(inner) || outer.getClass() != inner.getClass()) {
      return isScalar(inner) && inner.isSameAs(outer);
    }
    return inner.items().stream()
            .allMatch(wanted -> outer.items().stream().anyMatch(item -> contains(item, wanted)))
        && inner.fields().keySet().stream()
            .allMatch(
                key -> outer.fields().containsKey(key) && contains(outer.get(key), inner.get(key)));
  }

  private static Json concatenate(Json left, Json right) {
    if (left instanceof Json.Obj && right instanceof Json.Obj) {
      Json.Obj merged = new Json.Obj();
      merged.fields().putAll(left.fields());
      merged.fields().putAll(right.fields());
      return merged;
    } else if (isScalar(left) != isScalar(right)
        && (left.equals(new Json.Arr(List.of())) || right.equals(new Json.Arr(List.of())))) {
      return new Json.Arr(List.of(isScalar(left) ? left : right));
    }
    return new Json.Arr(
        Stream.of(left, right)
            .flatMap(side -> side instanceof Json.Arr ? side.items().stream() : Stream.of(side))
            .toList());
  }

  private static Json delete(Arguments a) {
    Json json = a.json(0);
    if (a.get(1) instanceof ArrayValue array) {
      array.first();
    }
    if (isScalar(json) || (json instanceof Json.Obj && a.get(1) instanceof Long)) {
      throw new InvalidValueException(
          "cannot delete from " + (isScalar(json) ? "scalar" : "object using integer index"));
    } else if (a.get(1) instanceof Long index) {
      long place = index < 0 ? index + json.items().size() : index;
      return new Json.Arr(
          IntStream.range(0, json.items().size())
              .filter(i -> i != place)
              .mapToObj(json.items()::get)
              .toList());
    }
    Set<String> keys =
        a.get(1) instanceof String key ? Set.of(key) : keys(a).collect(Collectors.toSet());
    if (json instanceof Json.Arr) {
      return new Json.Arr(
          json.items().stream()
              .filter(item -> !(item instanceof Json.Str string && keys.contains(string.value())))
              .toList());
    }
    Json.Obj rest = new Json.Obj();
    rest.fields().putAll(json.fields());
    rest.fields().keySet().removeIf(keys::contains);
    return rest;
  }

  private static long length(Arguments a) {
    if (!(a.json(0) instanceof Json.Arr array)) {
      throw new InvalidValueException("cannot get array length of a non-array");
    }
    return array.items().size();
  }

  private static Json stripNulls(Json json) {
    if (json instanceof Json.Obj) {
      Json.Obj stripped = new Json.Obj();
      json.fields().forEach((key, value) -> stripped.fields().put(key, stripNulls(value)));
      stripped.fields().values().removeIf(Json::isNull);
      return stripped;
    }
    return json instanceof Json.Arr
        ? new Json.Arr(json.items().stream().map(JsonFunctions::stripNulls).toList())
        : json;
  }
}
