package io.pgstream.job.sql;

import io.pgstream.job.sql.scan.TableOptions;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;

/** {@code CREATE CATALOG shop WITH ('type' = 'pgstream')}. */
@Internal
public final class PostgresCatalogFactory implements CatalogFactory {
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
    return TableOptions.declared(PostgresCatalog.OWN);
  }

  @Override
  public Catalog createCatalog(Context context) {
    return new PostgresCatalog(context.getName(), context.getOptions(), context.getClassLoader());
  }
}
