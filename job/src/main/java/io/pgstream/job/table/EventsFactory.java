package io.pgstream.job.table;

import io.pgstream.job.postgres.Database;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.RowType;

/** The connector {@code pgstream}: a stream's events, append-only. */
public final class EventsFactory implements DynamicTableSourceFactory {
  private static final String TABLES = "tables";

  /** A comma that is outside double quotes. */
  private static final Pattern SEPARATOR = Pattern.compile(",(?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)");

  @Override
  public String factoryIdentifier() {
    return "pgstream";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return TableOptions.declared(TABLES);
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    TableOptions options =
        new TableOptions(
            "Table " + context.getObjectIdentifier().getObjectName(),
            context.getCatalogTable().getOptions(),
            TABLES);
    RowType type = (RowType) context.getPhysicalRowDataType().getLogicalType();
    List<String> names =
        options
            .optional(
                TABLES,
                text -> SEPARATOR.splitAsStream(text).filter(name -> !name.isBlank()).toList())
            .orElse(List.of());
    long stream = options.streamId();
    List<PostgresTable> wanted;
    try (Database database = Database.open(options.postgres())) {
      wanted = names.stream().map(name -> PostgresTable.named(database, name, options)).toList();
      Stream.concat(wanted.stream(), subscribed(database, stream))
          .forEach(table -> check(table, type, options));
    }
    return new StreamTable(
        options,
        new RowMaker.Events(new RowReader(type)),
        context.getPhysicalRowDataType(),
        database -> wanted.forEach(table -> subscribe(database, stream, table)));
  }

  private static Stream<PostgresTable> subscribed(Database database, long stream) {
    return !database.is("select to_regclass('pgstream.subscriptions') is not null")
        ? Stream.of()
        : database
            .texts(
                "select distinct relid::oid from pgstream.subscriptions where stream_id = ?",
                stream)
            .stream()
            .map(oid -> PostgresTable.of(database, oid));
  }

  private static void check(PostgresTable table, RowType envelope, TableOptions options) {
    for (RowType.RowField field : envelope.getFields()) {
      if (List.of("new", "old").contains(field.getName())
          && field.getType() instanceof RowType row) {
        table.check(row, options);
      }
    }
  }

  /** A table that the stream already subscribes is left as its owner set it up. */
  private static void subscribe(Database database, long stream, PostgresTable table) {
    database.execute(
        """
        insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name)
        select name, stream, 'ALL', schema, name from (values (?, ?, ?)) given (stream, schema, name)
        where not exists (select from pgstream.subscriptions where (stream_id, schema_name, table_name) = (stream, schema, name))
        """,
        stream,
        table.schema(),
        table.name());
  }
}
