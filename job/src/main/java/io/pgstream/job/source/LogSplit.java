package io.pgstream.job.source;

import io.pgstream.job.postgres.StreamRow;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * The source's whole state, as its one split.
 *
 * @param definitions those in force at the position, by table oid
 */
public record LogSplit(
    UUID streamIdentity, int generation, Position position, Map<Integer, String> definitions)
    implements SourceSplit {

  /** Where a stream begins. All definitions follow in the log. */
  static LogSplit startOf(StreamRow stream) {
    return new LogSplit(
        stream.identity(), stream.generation(), new Position(stream.start(), 0), Map.of());
  }

  @Override
  public String splitId() {
    return "log";
  }
}
