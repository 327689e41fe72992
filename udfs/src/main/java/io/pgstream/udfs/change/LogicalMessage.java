package io.pgstream.udfs.change;

import org.apache.flink.annotation.Internal;

/**
 * What {@code pg_logical_emit_message} wrote. One that is outside any transaction has a commit of
 * its own, whose xid is 0.
 *
 * @param isTooLarge if so, the content is empty and the prefix may be cut
 */
@Internal
public record LogicalMessage(
    Commit commit, long lsn, String prefix, byte[] content, boolean isTooLarge)
    implements LogItem {}
