package io.pgstream.job.table;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.store.Schema;
import io.pgstream.job.store.Store;
import io.pgstream.job.store.SubscriptionStore;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.RowType;

/** The connector {@code pgstream}: a stream's events, append-only. */
@Internal
public final class EventsFactory implements DynamicTableSourceFactory {
  private static final ConfigOption<String> TABLES =
      ConfigOptions.key("tables")
          .stringType()
          .noDefaultValue()
          .withDescription("The tables to subscribe, with commas between");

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
    return TableOptions.declared(List.of(TABLES));
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    TableOptions options =
        new TableOptions(
            "Table " + context.getObjectIdentifier().getObjectName(),
            context.getCatalogTable().getOptions(),
            List.of(TABLES));
    RowType type = (RowType) context.getPhysicalRowDataType().getLogicalType();
    List<String> names =
        options
            .find(TABLES)
            .map(text -> SEPARATOR.splitAsStream(text).filter(name -> !name.isBlank()).toList())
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
        : new Store(database, stream)
            .subscriptions().tables().stream().map(oid -> PostgresTable.of(database, oid));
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
    SubscriptionStore subscriptions = new Store(database, stream).subscriptions();
    if (subscriptions.all().stream()
        .noneMatch(
            one -> one.schema().equals(table.schema()) && one.table().equals(table.name()))) {
      subscriptions.add(
          new SubscriptionStore.Subscribed(table.name(), table.schema(), table.name()));
    }
  }
}
