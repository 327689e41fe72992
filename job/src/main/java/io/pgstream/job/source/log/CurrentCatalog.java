package io.pgstream.job.source.log;

import io.pgstream.job.postgres.store.SubscriptionStore;
import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * Postgres's current catalog, for a change that is in the log before the definition that its DDL
 * led to. Answers are JSON.
 */
@Internal
public interface CurrentCatalog {
  String describeTypes(List<Integer> oids);

  /** The table's column names, by column number. */
  String columnNames(int table);

  static CurrentCatalog of(SubscriptionStore store) {
    return new CurrentCatalog() {
      @Override
      public String describeTypes(List<Integer> oids) {
        return store.describeTypes(oids);
      }

      @Override
      public String columnNames(int table) {
        return store.columnNames(table);
      }
    };
  }
}
