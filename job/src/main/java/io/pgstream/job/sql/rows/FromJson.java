package io.pgstream.job.sql.rows;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Times;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Turns an event's JSON into Flink's own form of a declared type. */
@Internal
public final class FromJson {
  /** What a numeric with no precision maps to. Any DECIMAL may be declared for it. */
  public static final DataType ANY_DECIMAL = DataTypes.DECIMAL(DecimalType.MAX_PRECISION, 18);

  private FromJson() {}

  /**
   * Throws {@link InvalidValueException}, which names the field, if the type cannot hold the value.
   */
  public static @Nullable Object convert(
      Json json, LogicalType type, String field, JsonPaths texts) {
    if (json.isNull()) {
      if (!type.isNullable()) {
        throw new InvalidValueException("`" + field + "` is null, but is declared NOT NULL");
      }
      return null;
    }
    try {
      return value(json, type, field, texts);
    } catch (ArithmeticException
        | ClassCastException
        | IllegalArgumentException
        | IndexOutOfBoundsException
        | java.time.DateTimeException e) {
      throw new InvalidValueException(
          "`"
              + field
              + "` is declared as "
              + type
              + ", which cannot hold its value; declare it as STRING");
    }
  }

  private static Object value(Json json, LogicalType type, String field, JsonPaths texts) {
    return switch (type.getTypeRoot()) {
      case CHAR, VARCHAR -> StringData.fromString(texts.isJson() ? json.compact() : json.text());
      case BOOLEAN -> ((Json.Bool) json).value();
      case TINYINT -> number(json).byteValueExact();
      case SMALLINT -> number(json).shortValueExact();
      case INTEGER -> number(json).intValueExact();
      case BIGINT -> number(json).longValueExact();
      case FLOAT -> Float.valueOf(json.text());
      case DOUBLE -> Double.valueOf(json.text());
      case DECIMAL -> decimal(number(json), (DecimalType) type);
      case BINARY, VARBINARY -> HexFormat.of().parseHex(json.text(), 2, json.text().length());
      case DATE -> Math.toIntExact(finite(Times.parseDate(json.text())) + Times.DAYS_FROM_1970);
      case TIME_WITHOUT_TIME_ZONE -> (int) (Times.parseClock(json.text(), 0) / 1000);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          timestamp(json, LogicalTypeChecks.getPrecision(type));
      case ARRAY ->
          new GenericArrayData(
              ((Json.Arr) json)
                  .items().stream()
                      .map(
                          item ->
                              convert(
                                  item,
                                  type.getChildren().get(0),
                                  field,
                                  type.getChildren().get(0) instanceof ArrayType
                                      ? texts
                                      : texts.elements()))
                      .toArray());
      case MAP -> map((Json.Obj) json, (MapType) type, field);
      case ROW -> row((Json.Obj) json, (RowType) type, field, texts);
      default -> throw new IllegalArgumentException();
    };
  }

  private static GenericRowData row(Json.Obj object, RowType type, String path, JsonPaths texts) {
    return GenericRowData.of(
        type.getFields().stream()
            .map(
                field ->
                    convert(
                        object.get(field.getName()),
                        field.getType(),
                        path + "." + field.getName(),
                        texts.field(field.getName())))
            .toArray());
  }

  private static GenericMapData map(Json.Obj object, MapType type, String field) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    object
        .fields()
        .forEach(
            (key, value) ->
                map.put(
                    convert(new Json.Str(key), type.getKeyType(), field, JsonPaths.NONE),
                    convert(value, type.getValueType(), field, JsonPaths.NONE)));
    return new GenericMapData(map);
  }

  private static BigDecimal number(Json json) {
    return ((Json.Num) json).value();
  }

  private static DecimalData decimal(BigDecimal number, DecimalType type) {
    // A quotient in a numeric with no precision has more places than any DECIMAL of Flink's.
    RoundingMode rounding =
        type.copy(true).equals(ANY_DECIMAL.getLogicalType())
            ? RoundingMode.HALF_UP
            : RoundingMode.UNNECESSARY;
    DecimalData decimal =
        DecimalData.fromBigDecimal(
            number.setScale(type.getScale(), rounding), type.getPrecision(), type.getScale());
    if (decimal == null) {
      throw new ArithmeticException();
    }
    return decimal;
  }

  /** A number is milliseconds since 1970, as the envelope's own timestamp is. */
  private static TimestampData timestamp(Json json, int precision) {
    if (json instanceof Json.Num) {
      return TimestampData.fromEpochMillis(number(json).longValueExact());
    }
    long micros = finite(Times.parseTimestamp(json.text().replace('T', ' ')));
    micros -= Math.floorMod(micros, (long) Math.pow(10, Math.max(0, 6 - precision)));
    return TimestampData.fromEpochMillis(
        Math.floorDiv(micros, 1000) + Times.DAYS_FROM_1970 * (Times.DAY / 1000),
        Math.floorMod(micros, 1000) * 1000);
  }

  private static long finite(long time) {
    if (Times.isInfinite(time)) {
      throw new ArithmeticException();
    }
    return time;
  }
}
