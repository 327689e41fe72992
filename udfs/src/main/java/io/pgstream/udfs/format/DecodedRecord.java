package io.pgstream.udfs.format;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.RowChange;
import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A record's value, taken apart by its format.
 *
 * @param source null if the value does not say whose it is
 * @param millis when the change was made; with no source, when the record was written
 */
@Internal
public record DecodedRecord(
    Json value,
    @Nullable Source source,
    @Nullable Operation operation,
    Json before,
    Json after,
    long millis) {
  /**
   * @param subscription null if the format does not name it
   */
  public record Source(
      Format format, @Nullable String subscription, String schemaName, String tableName) {}

  /** A value that is a row, or anything else that has no envelope. */
  public static DecodedRecord bare(Json value, long writtenMillis) {
    return new DecodedRecord(value, null, null, Json.Null.VALUE, value, writtenMillis);
  }

  /** For a format's {@code decode}, since anyone may have written the record. */
  public static long millisOf(Json given, long writtenMillis) {
    return given instanceof Json.Num number ? number.value().longValue() : writtenMillis;
  }

  public @Nullable String subscription() {
    return source == null ? null : source.subscription();
  }

  public @Nullable String table() {
    return source == null ? null : source.schemaName() + "." + source.tableName();
  }

  public boolean isTruncate() {
    return operation == Operation.TRUNCATE;
  }

  public boolean isDelete() {
    return value.isNull() || operation == Operation.DELETE;
  }

  /** See {@link Format#formerKey}. */
  public @Nullable String formerKey(byte @Nullable [] present) {
    return source == null || present == null ? null : source.format().formerKey(this, present);
  }

  /** The DELETE of the row that this record left. */
  RowChange asDelete(Predicate<String> isSent, long nowMillis) {
    List<RowSchema.Field> columns = new ArrayList<>();
    after.fields().keySet().stream()
        .filter(isSent)
        .forEach(
            name ->
                columns.add(
                    new RowSchema.Field(name, 0, new PgType.AsJson(0), -1, columns.size())));
    Row row = Row.of(columns.stream().map(column -> after.get(column.name()).compact()).toList());
    Source of = requireNonNull(source);
    return new RowChange(
        new RowSchema(
            requireNonNullElse(of.subscription(), ""),
            of.schemaName(),
            of.tableName(),
            columns,
            List.of(),
            Set.of(),
            null),
        new Change(
            0, Operation.DELETE, row, null, new Commit(0, nowMillis * 1000, 0, 0), 0, 0, true),
        null);
  }
}
