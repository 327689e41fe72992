package io.pgstream.udfs.change;

import org.apache.flink.annotation.Internal;

/** Follows a transaction's changes, if a format needs to know where they end. */
@Internal
public record TransactionEnd(Commit commit, long lsn) implements LogItem {}
