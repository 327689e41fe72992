package io.pgstream.job.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonFields;
import io.pgstream.udfs.json.JsonText;
import java.io.Serializable;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** Reads a declared row from an object's text, and parses only the fields that it has. */
final class RowReader implements Serializable {
  private static final long serialVersionUID = 1L;

  /**
   * @param nested the reader of a field that is itself a row
   */
  private record Field(byte[] name, String path, LogicalType type, @Nullable RowReader nested)
      implements Serializable {}

  private final RowType type;
  private final Field[] fields;

  RowReader(RowType type) {
    this(type, "");
  }

  private RowReader(RowType type, String prefix) {
    this.type = type;
    fields =
        type.getFields().stream()
            .map(
                field ->
                    new Field(
                        field.getName().getBytes(UTF_8),
                        prefix + field.getName(),
                        field.getType(),
                        field.getType() instanceof RowType row
                            ? new RowReader(row, prefix + field.getName() + ".")
                            : null))
            .toArray(Field[]::new);
  }

  RowType type() {
    return type;
  }

  /** A field that does not fit is reported and left null, or thrown if it may not be null. */
  GenericRowData read(JsonText object, Consumer<InvalidValueException> misfit) {
    JsonText[] values = new JsonText[fields.length];
    Arrays.fill(values, JsonText.NULL);
    for (JsonFields given = object.fields(); given.next(); ) {
      for (int i = 0; i < fields.length; i++) {
        if (given.nameIs(fields[i].name())) {
          values[i] = given.value();
          break;
        }
      }
    }
    GenericRowData row = new GenericRowData(fields.length);
    for (int i = 0; i < fields.length; i++) {
      try {
        row.setField(i, convert(values[i], fields[i]));
      } catch (InvalidValueException e) {
        if (!fields[i].type().isNullable()) {
          throw e;
        }
        misfit.accept(e);
      }
    }
    return row;
  }

  private static @Nullable Object convert(JsonText value, Field field) {
    if (field.nested() != null && value.isObject()) {
      return field
          .nested()
          .read(
              value,
              failure -> {
                throw failure;
              });
    } else if (field.type() instanceof VarCharType && value.isPlainString()) {
      return StringData.fromBytes(value.bytes(), value.from() + 1, value.to() - value.from() - 2);
    }
    return FromJson.convert(
        value.isNull() ? Json.Null.VALUE : value.parse(), field.type(), field.path());
  }
}
