package io.pgstream.udfs.change;

import org.apache.flink.annotation.Internal;

/** Says that the source is alive. Its commit has only the time. */
@Internal
public record Heartbeat(Commit commit, long lsn) implements LogItem {}
