package io.pgstream.job.table;

import io.pgstream.job.config.Spelling;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.store.Store;
import io.pgstream.job.store.SubscriptionStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.RowType;

/** The connector {@code pgstream-cdc}: one table as a changelog. */
@Internal
public final class CdcFactory implements DynamicTableSourceFactory {
  static final String IDENTIFIER = "pgstream-cdc";
  static final ConfigOption<String> TABLE =
      ConfigOptions.key("table").stringType().noDefaultValue().withDescription("The table to read");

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
    return TableOptions.declared(List.of(TABLE));
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    Map<String, String> given = new HashMap<>(catalogOptions);
    given.putAll(context.getCatalogTable().getOptions());
    TableOptions options =
        new TableOptions(
            "Table " + context.getObjectIdentifier().getObjectName(), given, List.of(TABLE));
    RowType type = (RowType) context.getPhysicalRowDataType().getLogicalType();
    PostgresTable table;
    try (Database database = Database.open(options.postgres())) {
      table = PostgresTable.named(database, options.get(TABLE), options);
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
          SubscriptionStore subscriptions = new Store(database, stream).subscriptions();
          var wanted = new SubscriptionStore.Subscribed(subscription, table.schema(), table.name());
          if (!subscriptions.all().contains(wanted)) {
            subscriptions.addWithBackfill(wanted);
          }
        });
  }
}
