package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Functions and operators on arrays. */
final class ArrayFunctions {
  private static final ArrayValue EMPTY = ArrayValue.of(List.of());

  private ArrayFunctions() {}

  static void register(Library library) {
    library.add("cardinality", a -> (long) a.array(0).elements().size());
    library.add("array_length", ArrayFunctions::length);
    library.add(
        "arraycontains", a -> a.array(1).elements().stream().allMatch(value -> has(a, 0, value)));
    library.add(
        "arraycontained", a -> a.array(0).elements().stream().allMatch(value -> has(a, 1, value)));
    library.add(
        "arrayoverlap", a -> a.array(1).elements().stream().anyMatch(value -> has(a, 0, value)));
    library.add(
        "array_append",
        a ->
            ArrayValue.from(
                orEmpty(a, 0).first(),
                both(orEmpty(a, 0).elements(), Collections.singletonList(a.values()[1]))));
    library.add(
        "array_prepend",
        a ->
            ArrayValue.from(
                orEmpty(a, 1).first(),
                both(Collections.singletonList(a.values()[0]), orEmpty(a, 1).elements())));
    library.add(
        "array_cat",
        a ->
            a.values()[0] == null && a.values()[1] == null
                ? null
                : concatenate(orEmpty(a, 0), orEmpty(a, 1)));
    library.add("array_position", ArrayFunctions::position);
    library.add(
        "array_remove",
        a ->
            a.values()[0] == null
                ? null
                : ArrayValue.from(
                    a.array(0).first(),
                    a.array(0).elements().stream().filter(value -> !isSought(a, value)).toList()));
    library.add(
        "array_to_string",
        a ->
            TextFunctions.join(
                a.array(0).elements().stream()
                    .filter(Objects::nonNull)
                    .map(value -> Output.text(ArrayValue.elementOf(a.type(0)), value))
                    .toList(),
                a.text(1)));
    library.add("string_to_array", ArrayFunctions::split);
  }

  private static ArrayValue orEmpty(Arguments a, int index) {
    return a.values()[index] instanceof ArrayValue array ? array : EMPTY;
  }

  private static List<@Nullable Object> both(
      List<@Nullable Object> first, List<@Nullable Object> second) {
    List<@Nullable Object> all = new ArrayList<>(first);
    all.addAll(second);
    return all;
  }

  private static @Nullable Long length(Arguments a) {
    List<ArrayValue.Dimension> dimensions = a.array(0).dimensions();
    return a.integer(1) < 1 || a.integer(1) > dimensions.size()
        ? null
        : Long.valueOf(dimensions.get((int) a.integer(1) - 1).length());
  }

  private static boolean has(Arguments a, int index, @Nullable Object value) {
    return value != null
        && a.array(index).elements().stream()
            .anyMatch(
                element -> Comparison.same(ArrayValue.elementOf(a.type(index)), element, value));
  }

  private static boolean isSought(Arguments a, @Nullable Object element) {
    return Comparison.same(ArrayValue.elementOf(a.type(0)), element, a.values()[1]);
  }

  private static @Nullable Long position(Arguments a) {
    ArrayValue array = orEmpty(a, 0);
    long first = array.first();
    for (int i = 0; i < array.elements().size(); i++) {
      if (isSought(a, array.elements().get(i))) {
        return first + i;
      }
    }
    return null;
  }

  /** An array with one dimension fewer than the other becomes one element of it. */
  private static ArrayValue concatenate(ArrayValue left, ArrayValue right) {
    if (left.elements().isEmpty() || right.elements().isEmpty()) {
      return left.elements().isEmpty() ? right : left;
    }
    boolean leftLeads = left.dimensions().size() >= right.dimensions().size();
    List<ArrayValue.Dimension> result = new ArrayList<>((leftLeads ? left : right).dimensions());
    List<ArrayValue.Dimension> other = (leftLeads ? right : left).dimensions();
    boolean alike = other.size() == result.size();
    if (!result.subList(1, result.size()).equals(other.subList(alike ? 1 : 0, other.size()))) {
      throw new InvalidValueException("cannot concatenate incompatible arrays");
    }
    result.set(
        0,
        new ArrayValue.Dimension(
            result.get(0).first(), result.get(0).length() + (alike ? other.get(0).length() : 1)));
    return new ArrayValue(result, both(left.elements(), right.elements()));
  }

  private static @Nullable ArrayValue split(Arguments a) {
    if (!(a.values()[0] instanceof String text)) {
      return null;
    } else if (text.isEmpty()) {
      return EMPTY;
    }
    return ArrayValue.of(new ArrayList<>(TextFunctions.split(text, (String) a.values()[1])));
  }
}
