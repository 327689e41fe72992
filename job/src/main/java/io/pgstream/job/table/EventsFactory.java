package io.pgstream.job.table;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Schema;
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
    return !Schema.isCurrent(database)
        ? Stream.of()
        : database
            .texts(
                "select distinct oid from pgstream.subscriptions_of(?) join pg_class on oid = relid",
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
    if (!database.is(
        "select (schema_name, table_name) = (?, ?) from pgstream.subscriptions_of(?)",
        table.schema(),
        table.name(),
        stream)) {
      database.execute(
          "insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name) values (?, ?, 'ALL', ?, ?)",
          table.name(),
          stream,
          table.schema(),
          table.name());
    }
  }
}
