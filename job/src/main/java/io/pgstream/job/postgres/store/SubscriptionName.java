package io.pgstream.job.postgres.store;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** A subscription's key and table. */
@Internal
public record SubscriptionName(String key, String schema, String table) implements Serializable {
  /** Begins the keys of the subscriptions that SQL's changelog tables make for themselves. */
  public static final String CHANGELOG = "pgstream-cdc:";

  public boolean isChangelog() {
    return key.startsWith(CHANGELOG);
  }

  public boolean hasTableOf(SubscriptionName other) {
    return schema.equals(other.schema) && table.equals(other.table);
  }

  public String qualifiedName() {
    return schema + "." + table;
  }
}
