package io.pgstream.cdc;

import static io.debezium.connector.postgresql.UnchangedToastedReplicationMessageColumn.UNCHANGED_TOAST_VALUE;

import io.debezium.data.SpecialValueDecimal;
import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.Floats;
import io.pgstream.udfs.value.Oids;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.JDBCType;
import java.sql.SQLException;
import java.sql.Time;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of Debezium's conversions, which turn what they cannot hold into nulls, zeros and
 * defaults. It keeps each value as Postgres's text, or else the reason why it cannot.
 *
 * <p>Numbers stay numbers, because Flink CDC compares a key with the bounds of its snapshot's
 * chunks, and would lose changes if it compared digits as text. Debezium makes this class by name.
 */
@Internal
public final class ValueKeeper implements CustomConverter<SchemaBuilder, RelationalColumn> {
  private static final String TYPE = "pgstream.type";

  /** Starts a reason in place of a value. No text of Postgres's has a zero byte. */
  private static final String LOST = "\0";

  private static final String UNREADABLE = "has a value that Flink CDC does not give whole";

  /** A decimal holds each of these as its index, at a scale that no numeric has. */
  private static final List<String> NOT_DECIMALS =
      List.of(LOST + UNREADABLE, "NaN", "Infinity", "-Infinity");

  private static final int NO_SCALE = 20_000;

  @Override
  public void configure(Properties none) {}

  @Override
  public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registry) {
    int type = Types.of(column);
    Kept kept =
        switch (type) {
          case Oids.INT2, Oids.INT4, Oids.INT8 ->
              new Kept(SchemaBuilder.int64(), value -> ((Number) value).longValue());
          case Oids.FLOAT4 ->
              new Kept(SchemaBuilder.float32(), value -> ((Number) value).floatValue());
          case Oids.FLOAT8 ->
              new Kept(SchemaBuilder.float64(), value -> ((Number) value).doubleValue());
          case Oids.NUMERIC -> new Kept(Decimal.builder(0), ValueKeeper::decimal);
          default -> new Kept(SchemaBuilder.string(), value -> textOrReason(column, type, value));
        };
    // Always optional, since an old row may have a null where today's table allows none.
    registry.register(
        kept.schema().optional().parameter(TYPE, Integer.toString(type)),
        value -> value == null ? null : kept.conversion().apply(value));
  }

  private record Kept(SchemaBuilder schema, UnaryOperator<Object> conversion) {}

  private static BigDecimal decimal(Object value) {
    Object number =
        value instanceof SpecialValueDecimal special
            ? special.getDecimalValue().<Object>map(exact -> exact).orElseGet(special::toDouble)
            : value;
    return number instanceof BigDecimal exact
        ? exact
        : BigDecimal.valueOf(Math.max(0, NOT_DECIMALS.indexOf(number.toString())), NO_SCALE);
  }

  /** It must not throw: Debezium would log the row, and go on with a null. */
  private static String textOrReason(RelationalColumn column, int type, Object value) {
    try {
      return convert(column, type, value);
    } catch (InvalidValueException e) {
      return LOST + e.getMessage();
    } catch (SQLException | RuntimeException e) {
      return LOST + UNREADABLE;
    }
  }

  private static String convert(RelationalColumn column, int type, Object value)
      throws SQLException {
    if (UNCHANGED_TOAST_VALUE.equals(value)) {
      throw new InvalidValueException("is stored out of line and unchanged, so the log lacks it");
    } else if (type == Oids.UNKNOWN
        || (type == Types.OTHER_ARRAY
            && JDBCType.valueOf(((Array) value).getBaseType()) != JDBCType.VARCHAR)) {
      throw new InvalidValueException(
          "has the type " + column.typeName() + ", which is not read through Flink CDC");
    } else if (value instanceof Time time) {
      if (!column.typeName().equals("time") || column.scale().orElse(6) > 3) {
        throw new InvalidValueException("is a time, which a snapshot cuts to milliseconds");
      }
      return TimeText.of(time);
    }
    return switch (type) {
      case Oids.BOOL -> (Boolean) value ? "t" : "f";
      case Oids.BYTEA -> "\\x" + HexFormat.of().formatHex((byte[]) value);
      case Oids.DATE, Oids.TIMESTAMP, Oids.TIMESTAMPTZ -> TimeText.of(type, value);
      case Types.TIMESTAMPTZ_ARRAY -> TimeText.inUtc(value.toString());
      default -> value.toString();
    };
  }

  /** The oid of a column's type. */
  static int typeOf(Field field) {
    Map<String, String> parameters = field.schema().parameters();
    String type = parameters == null ? null : parameters.get(TYPE);
    if (type == null) {
      throw new IllegalStateException(
          "PgstreamDeserializer: the source lacks its Debezium properties. "
              + "Call debeziumProperties(PgstreamDeserializer.debeziumProperties()) on its builder.");
    }
    return Integer.parseInt(type);
  }

  /** Postgres's text of a kept value. Throws {@link InvalidValueException} if it was lost. */
  static @Nullable String text(int type, @Nullable Object kept) {
    if (kept == null) {
      return null;
    } else if (type == Oids.FLOAT4 || type == Oids.FLOAT8) {
      return Floats.text(type, ((Number) kept).doubleValue());
    }
    String text = kept instanceof BigDecimal decimal ? text(decimal) : kept.toString();
    if (text.startsWith(LOST)) {
      throw new InvalidValueException(text.substring(LOST.length()));
    }
    return text;
  }

  private static String text(BigDecimal decimal) {
    return decimal.scale() == NO_SCALE
        ? NOT_DECIMALS.get(decimal.unscaledValue().intValue())
        : decimal.toPlainString();
  }
}
