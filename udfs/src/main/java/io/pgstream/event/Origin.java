package io.pgstream.event;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Where an event comes from. A row of {@code pgstream.events} may have only the commit. */
@Internal
public record Origin(
    @Nullable String subscription,
    @Nullable String table,
    @Nullable String operation,
    long commitMillis,
    long commitLsn,
    long xid) {
  public static final Origin NONE = new Origin(null, null, null, 0, 0, 0);
}
