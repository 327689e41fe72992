package io.pgstream.udfs.functions;

import io.pgstream.udfs.format.Envelope;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.ArgumentTypeStrategy;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * {@code pgstream_envelope(name, op, schema, table, time, new, old)}: an envelope from any rows.
 */
@Internal
public final class NewEnvelopeFunction extends ScalarFunction {
  private static final long serialVersionUID = 1L;
  private static final Set<LogicalTypeRoot> TIMES =
      Set.of(
          LogicalTypeRoot.BIGINT,
          LogicalTypeRoot.INTEGER,
          LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
          LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);

  public String eval(
      @Nullable String name,
      @Nullable String operation,
      @Nullable String schema,
      @Nullable String table,
      @Nullable Object time,
      @Nullable Object newRow,
      @Nullable Object oldRow) {
    Object instant = time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : time;
    JsonBuffer out = Envelope.opening(name, operation, schema, table);
    SqlValues.write(instant instanceof Instant at ? (Object) at.toEpochMilli() : instant, out);
    row(newRow, out.field("new"));
    return row(oldRow, out.field("old")).raw('}').toString();
  }

  /** A string is taken to be the row's JSON. */
  private static JsonBuffer row(@Nullable Object row, JsonBuffer out) {
    return row instanceof String json
        ? out.value(Json.parseInOrder(json))
        : SqlValues.write(row, out);
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory types) {
    ArgumentTypeStrategy row =
        InputTypeStrategies.or(InputTypeStrategies.logical(LogicalTypeRoot.ROW), Signatures.STRING);
    return Signatures.of(
        DataTypes.STRING(),
        call -> {
          if (!TIMES.contains(call.getArgumentDataTypes().get(4).getLogicalType().getTypeRoot())) {
            throw new InvalidValueException(
                "The time of pgstream_envelope must be a timestamp, or a BIGINT of milliseconds.");
          }
        },
        Signatures.STRING,
        Signatures.STRING,
        Signatures.STRING,
        Signatures.STRING,
        InputTypeStrategies.ANY,
        row,
        row);
  }
}
