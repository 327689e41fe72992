package io.pgstream.job.source;

import io.pgstream.job.backfill.Progress;
import io.pgstream.job.postgres.StreamRow;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * The source's whole state, as its one split.
 *
 * @param previousEnd where the last commit that was read ends, for Debezium's {@code sequence}
 * @param definitions those in force at the position, by table oid
 */
public record LogSplit(
    UUID streamIdentity,
    int generation,
    Position position,
    long previousEnd,
    Map<Integer, String> definitions,
    Map<String, Progress> backfills)
    implements SourceSplit {

  /** Where a stream begins. All definitions follow in the log. */
  static LogSplit startOf(StreamRow stream) {
    return new LogSplit(
        stream.identity(),
        stream.generation(),
        new Position(stream.start(), 0),
        0,
        stream.startDefinitions(),
        Map.of());
  }

  @Override
  public String splitId() {
    return "log";
  }
}
