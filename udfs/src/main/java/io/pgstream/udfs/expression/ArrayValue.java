package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.PgType;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An array, with its elements in one flat list. An empty one has no dimensions. */
record ArrayValue(List<Dimension> dimensions, List<@Nullable Object> elements) {
  record Dimension(int first, int length) {}

  static ArrayValue of(List<@Nullable Object> elements) {
    return from(1, elements);
  }

  static ArrayValue from(int first, List<@Nullable Object> elements) {
    return new ArrayValue(
        elements.isEmpty() ? List.of() : List.of(new Dimension(first, elements.size())), elements);
  }

  static PgType elementOf(PgType array) {
    return ((PgType.Array) array).element();
  }

  /** The lower bound of an array that must have at most one dimension. */
  int first() {
    if (dimensions.size() > 1) {
      throw new InvalidValueException("argument must be empty or one-dimensional array");
    }
    return dimensions.isEmpty() ? 1 : dimensions.get(0).first();
  }

  @Nullable Object at(List<@Nullable Object> indexes) {
    if (indexes.size() != dimensions.size()) {
      return null;
    }
    long offset = 0;
    for (int i = 0; i < indexes.size(); i++) {
      Dimension dimension = dimensions.get(i);
      if (!(indexes.get(i) instanceof Long index)
          || index < dimension.first()
          || index - dimension.first() >= dimension.length()) {
        return null;
      }
      offset = offset * dimension.length() + index - dimension.first();
    }
    return elements.get((int) offset);
  }

  /** Nests the elements by dimension. */
  String joined(
      Function<@Nullable Object, String> element, String open, String separator, String close) {
    List<String> parts = elements.stream().map(element).toList();
    for (int i = dimensions.size() - 1; i > 0; i--) {
      List<String> inner = parts;
      int length = dimensions.get(i).length();
      parts =
          IntStream.range(0, inner.size() / length)
              .mapToObj(
                  n ->
                      open
                          + String.join(separator, inner.subList(n * length, (n + 1) * length))
                          + close)
              .toList();
    }
    return open + String.join(separator, parts) + close;
  }
}
