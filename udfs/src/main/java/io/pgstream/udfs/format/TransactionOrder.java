package io.pgstream.udfs.format;

import org.apache.flink.annotation.Internal;

/**
 * An event's place among those of its transaction, and among those of its table there. Both count
 * from 1.
 */
@Internal
public record TransactionOrder(String id, long inTransaction, long inTable) {}
