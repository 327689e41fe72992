package io.pgstream.udfs.expression;

import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.PgType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The arguments of one call, with their types and the type of the result. */
record Arguments(@Nullable Object[] values, List<PgType> types, PgType result, Dialect dialect) {
  int count() {
    return values.length;
  }

  Object get(int index) {
    return requireNonNull(values[index]);
  }

  PgType type(int index) {
    return types.get(index);
  }

  long integer(int index) {
    return (Long) get(index);
  }

  String text(int index) {
    return (String) get(index);
  }

  Json json(int index) {
    return (Json) get(index);
  }

  ArrayValue array(int index) {
    return (ArrayValue) get(index);
  }

  /** The argument's text form, or null. */
  @Nullable String printed(int index) {
    Object value = values[index];
    return value == null ? null : Output.text(type(index), value);
  }
}
