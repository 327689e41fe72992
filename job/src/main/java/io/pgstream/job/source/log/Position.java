package io.pgstream.job.source.log;

import io.pgstream.job.postgres.Lsn;
import org.apache.flink.annotation.Internal;

/**
 * How far the log has been read: every transaction that committed before {@code lsn}, and the first
 * {@code ordinal} changes of the one that committed at it. A change's own LSN would not do: the
 * rows of a COPY share one, and those of interleaved transactions are out of order.
 *
 * @param messages how many of that transaction's logical messages have been read
 */
@Internal
public record Position(Lsn lsn, long ordinal, long messages) {}
