package io.pgstream.job.source;

import io.pgstream.job.store.SubscriptionStore;
import java.util.List;

/**
 * Postgres's catalog as it is today, for what DDL has put in the log ahead of a definition. Answers
 * are JSON.
 */
interface CatalogNow {
  String describeTypes(List<Integer> oids);

  /** By their numbers. */
  String columnNames(int table);

  static CatalogNow of(SubscriptionStore store) {
    return new CatalogNow() {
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
