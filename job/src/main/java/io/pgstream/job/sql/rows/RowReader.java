package io.pgstream.job.sql.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.JsonFields;
import io.pgstream.udfs.json.JsonText;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.ToJson;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * Reads a declared row from a change's row or an event's text, and touches only the values that it
 * has.
 */
final class RowReader implements Serializable {
  private static final long serialVersionUID = 1L;

  /**
   * @param nested the reader of a field that is itself a row
   */
  private record Field(
      byte[] name, String path, LogicalType type, JsonPaths json, @Nullable RowReader nested)
      implements Serializable {}

  /** Those whose text is the value as a STRING. */
  private static final Set<Integer> TEXT_TYPES =
      Set.of(Oids.TEXT, Oids.VARCHAR, Oids.BPCHAR, Oids.UUID);

  private final Field[] fields;

  /** The latest schema, and each field's column in it. */
  private transient @Nullable Resolved resolved;

  private record Resolved(RowSchema schema, RowSchema.@Nullable Field[] columns, JsonBuffer out) {}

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

  /** As {@link #read(JsonText, ConversionErrors)}, for a row of a change. */
  GenericRowData read(RowSchema schema, Row values, ConversionErrors faults) {
    Resolved in = resolve(schema);
    for (int i = 0; i < fields.length; i++) {
      if (!has(values, in.columns()[i])) {
        faults.missing.add(fields[i].path());
      }
    }
    return fill(i -> convert(in, values, i, faults), faults, false);
  }

  /** Whether two rows have equal values in all of these fields. */
  boolean isSameIn(RowSchema schema, Row one, Row other) {
    Resolved in = resolve(schema);
    return IntStream.range(0, fields.length)
        .allMatch(i -> json(in, one, i).isSameAs(json(in, other, i)));
  }

  @SuppressWarnings("ReferenceEquality") // A schema is made once for all its changes.
  private Resolved resolve(RowSchema schema) {
    if (resolved == null || resolved.schema() != schema) {
      Map<String, RowSchema.Field> byName = new HashMap<>();
      schema.columns().forEach(column -> byName.put(column.name(), column));
      resolved =
          new Resolved(
              schema,
              Stream.of(fields)
                  .map(field -> byName.get(field.path()))
                  .toArray(RowSchema.Field[]::new),
              new JsonBuffer());
    }
    return resolved;
  }

  private static boolean has(Row values, RowSchema.@Nullable Field column) {
    return column != null && !values.isAbsent(column.index()) && !values.isOmitted(column.index());
  }

  private @Nullable Object convert(Resolved in, Row values, int field, ConversionErrors faults) {
    RowSchema.Field column = in.columns()[field];
    if (column != null
        && !values.isNull(column.index())
        && fields[field].type() instanceof VarCharType
        && column.type() instanceof PgType.Scalar scalar
        && TEXT_TYPES.contains(scalar.oid())) {
      int start = values.start(column.index());
      return StringData.fromBytes(values.bytes(), start, values.end(column.index()) - start);
    }
    return convert(json(in, values, field), fields[field], faults);
  }

  /** One value as {@code to_jsonb} has it, which is what the manual's table of types goes by. */
  private static JsonText json(Resolved in, Row values, int field) {
    RowSchema.Field column = in.columns()[field];
    if (column == null || values.isNull(column.index())) {
      return JsonText.NULL;
    }
    ToJson.write(column.type(), values, column.index(), in.out());
    byte[] json = in.out().take();
    return new JsonText(json, 0, json.length);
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
    return fill(i -> convert(values[i], fields[i], faults), faults, isNested);
  }

  private GenericRowData fill(
      IntFunction<@Nullable Object> value, ConversionErrors faults, boolean isNested) {
    GenericRowData row = new GenericRowData(fields.length);
    for (int i = 0; i < fields.length; i++) {
      try {
        row.setField(i, value.apply(i));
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
