package io.pgstream.udfs.format;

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
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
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

  /**
   * Empty unless the record says whose change it is. Its values are JSON, and their types and
   * numbers are not known.
   */
  public Optional<RowChange> asChange() {
    if (source == null || operation == null) {
      return Optional.empty();
    }
    List<RowSchema.Field> columns = new ArrayList<>();
    Stream.concat(after.fields().keySet().stream(), before.fields().keySet().stream())
        .distinct()
        .forEach(
            name ->
                columns.add(
                    new RowSchema.Field(name, 0, new PgType.AsJson(0), -1, columns.size())));
    return Optional.of(
        new RowChange(
            new RowSchema(
                requireNonNullElse(source.subscription(), ""),
                source.schemaName(),
                source.tableName(),
                columns,
                List.of(),
                Set.of(),
                null),
            new Change(
                0,
                operation,
                rowOf(before, columns),
                rowOf(after, columns),
                new Commit(0, millis * 1000, 0, 0),
                0,
                0,
                true),
            null));
  }

  private static @Nullable Row rowOf(Json values, List<RowSchema.Field> columns) {
    if (values.isNull()) {
      return null;
    }
    Row row = Row.of(columns.stream().map(column -> values.get(column.name()).compact()).toList());
    columns.stream()
        .filter(column -> !values.fields().containsKey(column.name()))
        .forEach(column -> row.bounds()[2 * column.index()] = Row.ABSENT);
    return row;
  }
}
