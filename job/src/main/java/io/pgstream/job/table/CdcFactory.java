package io.pgstream.job.table;

import io.pgstream.job.config.Spelling;
import io.pgstream.job.postgres.Database;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.RowType;

/** The connector {@code pgstream-cdc}: one table as a changelog. */
public final class CdcFactory implements DynamicTableSourceFactory {
  static final String IDENTIFIER = "pgstream-cdc";
  static final String TABLE = "table";

  private final Map<String, String> catalogOptions;

  public CdcFactory() {
    this(Map.of());
  }

  /** A catalog's options are kept out of its tables', which anyone can print. */
  CdcFactory(Map<String, String> catalogOptions) {
    this.catalogOptions = catalogOptions;
  }

  @Override
  public String factoryIdentifier() {
    return IDENTIFIER;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return TableOptions.declared(TABLE);
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    Map<String, String> given = new HashMap<>(catalogOptions);
    given.putAll(context.getCatalogTable().getOptions());
    TableOptions options =
        new TableOptions("Table " + context.getObjectIdentifier().getObjectName(), given, TABLE);
    RowType type = (RowType) context.getPhysicalRowDataType().getLogicalType();
    PostgresTable table;
    try (Database database = Database.open(options.postgres())) {
      table =
          PostgresTable.named(
              database, options.required(TABLE, name -> name, config -> null), options);
    }
    for (String column : type.getFieldNames()) {
      if (!table.columns().containsKey(column)) {
        throw options.error(
            table.schema()
                + "."
                + table.name()
                + " has no column \""
                + column
                + "\"."
                + Spelling.nearest(column, table.columns().keySet(), 3)
                    .map(meant -> " Did you mean \"" + meant + "\"?")
                    .orElse(""));
      }
    }
    table.check(type, options);

    long stream = options.streamId();
    String subscription = IDENTIFIER + ":" + table.schema() + "." + table.name();
    List<String> key =
        IntStream.of(context.getPrimaryKeyIndexes()).mapToObj(type.getFieldNames()::get).toList();
    return new StreamTable(
        options,
        new RowMaker.Changelog(new RowReader(type), subscription, key),
        context.getPhysicalRowDataType(),
        database -> {
          if (database.is(
              "select (key, schema_name, table_name) = (?, ?, ?) from pgstream.subscriptions_of(?)",
              subscription,
              table.schema(),
              table.name(),
              stream)) {
            return;
          }
          database.execute(
              """
                with subscribed as (
                  insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name)
                  values (?, ?, 'ALL', ?, ?) on conflict do nothing returning *)
                insert into pgstream.backfill_jobs (stream_id, subscription_id, key, schema_name, table_name)
                select stream_id, id, key, schema_name, table_name from subscribed
                """,
              subscription,
              stream,
              table.schema(),
              table.name());
        });
  }
}
