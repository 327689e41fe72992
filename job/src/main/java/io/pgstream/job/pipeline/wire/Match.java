package io.pgstream.job.pipeline.wire;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.format.PendingRecord;
import org.apache.flink.annotation.Internal;

/** What crosses the shuffle. */
@Internal
public sealed interface Match {
  long commitMillis();

  /**
   * A record that is wanted, and whose value is yet to be built.
   *
   * @param rule the place of the rule that wants it among its table's rules
   */
  record Wanted(Change change, int rule, PendingRecord record) implements Match {
    @Override
    public long commitMillis() {
      return change.commit().millis();
    }
  }

  /** An event that is no rule's, or that Connect's plugins have made. */
  record Finished(Event event) implements Match {
    @Override
    public long commitMillis() {
      return event.commitMillis();
    }
  }
}
