package io.pgstream.udfs.debezium;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * An event's place among those of its transaction, and among those of its table there. Both count
 * from 1.
 */
@Internal
public record TransactionOrder(String id, long inTransaction, long inTable) {
  /** As a record's {@code transaction}. */
  static ConnectValue block(@Nullable TransactionOrder order) {
    return order == null
        ? ConnectValue.NULL
        : ConnectValue.struct(
            ConnectValue.of(order.id),
            ConnectValue.of(order.inTransaction),
            ConnectValue.of(order.inTable));
  }
}
