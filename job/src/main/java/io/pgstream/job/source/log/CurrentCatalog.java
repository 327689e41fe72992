package io.pgstream.job.source.log;

import io.pgstream.job.postgres.store.SubscriptionStore;
import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * Postgres's catalog as it is today, for what DDL has put in the log ahead of a definition. Answers
 * are JSON.
 */
@Internal
public interface CurrentCatalog {
  String describeTypes(List<Integer> oids);

  /** By their numbers. */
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
