package io.pgstream.job.source.upkeep;

import io.pgstream.job.postgres.Lsn;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/**
 * Definitions that the stream's row has.
 *
 * @param since any server that has the log up to here has that row, also after a failover
 */
@Internal
public record RecordedDefinitions(Map<Integer, String> definitions, Lsn since) {
  /**
   * Whether a restore at this position is sure to find these definitions in the stream's row. It
   * compares by identity, since an equal map may have been changed and changed back.
   */
  @SuppressWarnings("ReferenceEquality")
  public boolean covers(Map<Integer, String> current, Lsn position) {
    return current == definitions && !since.isAfter(position);
  }
}
