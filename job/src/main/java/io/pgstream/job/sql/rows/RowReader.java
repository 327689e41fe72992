package io.pgstream.job.sql.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonFields;
import io.pgstream.udfs.json.JsonText;
import java.io.Serializable;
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
  private record Field(
      byte[] name, String path, LogicalType type, JsonPaths json, @Nullable RowReader nested)
      implements Serializable {}

  private final Field[] fields;

  RowReader(RowType type, JsonPaths json) {
    this(type, json, "");
  }

  private RowReader(RowType type, JsonPaths json, String prefix) {
    fields =
        type.getFields().stream()
            .map(
                field ->
                    new Field(
                        field.getName().getBytes(UTF_8),
                        prefix + field.getName(),
                        field.getType(),
                        json.field(field.getName()),
                        field.getType() instanceof RowType row
                            ? new RowReader(
                                row, json.field(field.getName()), prefix + field.getName() + ".")
                            : null))
            .toArray(Field[]::new);
  }

  /** A field that does not fit is reported and left null, or thrown if it may not be null. */
  GenericRowData read(JsonText object, ConversionErrors faults) {
    return read(object, faults, false);
  }

  /** In a nested row, a field that does not fit makes all of that row a misfit. */
  private GenericRowData read(JsonText object, ConversionErrors faults, boolean isNested) {
    JsonText[] values = new JsonText[fields.length];
    for (JsonFields given = object.fields(); given.next(); ) {
      for (int i = 0; i < fields.length; i++) {
        if (given.nameIs(fields[i].name())) {
          values[i] = given.value();
          break;
        }
      }
    }
    for (int i = 0; i < fields.length; i++) {
      if (values[i] == null) {
        values[i] = JsonText.NULL;
        faults.missing.add(fields[i].path());
      }
    }
    GenericRowData row = new GenericRowData(fields.length);
    for (int i = 0; i < fields.length; i++) {
      try {
        row.setField(i, convert(values[i], fields[i], faults));
      } catch (InvalidValueException e) {
        if (isNested || !fields[i].type().isNullable()) {
          throw e;
        }
        faults.add(e);
      }
    }
    return row;
  }

  private static @Nullable Object convert(JsonText value, Field field, ConversionErrors faults) {
    if (field.nested() != null && value.isObject()) {
      return field.nested().read(value, faults, true);
    } else if (field.type() instanceof VarCharType
        && !field.json().isJson()
        && value.isPlainString()) {
      return StringData.fromBytes(value.bytes(), value.from() + 1, value.to() - value.from() - 2);
    }
    return FromJson.convert(
        value.isNull() ? Json.Null.VALUE : value.parse(), field.type(), field.path(), field.json());
  }
}
