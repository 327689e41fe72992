package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.PgType;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Postgres's built-in functions, by their names in {@code pg_proc}. One body serves all overloads.
 */
final class Library {
  interface Body {
    @Nullable Object apply(Arguments arguments);
  }

  /** A function with the types of one place that calls it. */
  record Bound(Body body, boolean strict, List<PgType> types, PgType result, Dialect dialect) {
    @Nullable Object call(@Nullable Object... values) {
      if (strict) {
        for (Object value : values) {
          if (value == null) {
            return null;
          }
        }
      }
      return body.apply(new Arguments(values, types, result, dialect));
    }
  }

  private record Entry(Pattern names, Body body) {}

  private static final Library ALL = new Library();

  private final List<Entry> entries = new ArrayList<>();

  private Library() {
    Comparison.register(this);
    NumberFunctions.register(this);
    TextFunctions.register(this);
    TimeFunctions.register(this);
    ArrayFunctions.register(this);
    JsonFunctions.register(this);
  }

  /**
   * @param names a regular expression
   */
  void add(String names, Body body) {
    entries.add(new Entry(Pattern.compile(names), body));
  }

  static Bound bind(Node.Routine routine, List<PgType> types, PgType result, Dialect dialect) {
    Entry entry =
        ALL.entries.stream()
            .filter(candidate -> candidate.names().matcher(routine.name()).matches())
            .findFirst()
            .orElseThrow(
                () ->
                    new InvalidValueException(
                        "this version of pgstream cannot evaluate " + routine.name()));
    return new Bound(entry.body(), routine.strict(), types, result, dialect);
  }
}
