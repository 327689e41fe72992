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
   * Whether each row that a restore at this position can meet has these definitions. It takes the
   * very same map: one that is only equal may have been something else in between.
   */
  @SuppressWarnings("ReferenceEquality")
  public boolean covers(Map<Integer, String> current, Lsn position) {
    return current == definitions && !since.isAfter(position);
  }
}
