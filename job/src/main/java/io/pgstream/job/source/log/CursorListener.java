package io.pgstream.job.source.log;

import io.pgstream.udfs.rule.RowTracker;
import org.apache.flink.annotation.Internal;

/**
 * What the cursor finds in the log that only Postgres can settle. It must be stored by the next
 * checkpoint.
 */
@Internal
public interface CursorListener {
  void sighted(RowTracker.Sighting sighting, long xid);

  /** A row has left this key, and the log does not show whether another still has it. */
  void doubted(RowTracker.Source source, String key);
}
