package io.pgstream.udfs.format;

import io.pgstream.udfs.change.TakeOverOffset;
import io.pgstream.udfs.change.WantedLogItems;
import io.pgstream.udfs.debezium.DebeziumOptions;
import io.pgstream.udfs.debezium.SourceBlock;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** What events take from the stream that sends them. */
@Internal
public record StreamSettings(
    String defaultTopic,
    String name,
    String database,
    String version,
    String runId,
    DebeziumOptions debezium,
    TakeOverOffset takeOverOffset)
    implements Serializable {
  /** For a stream that has taken over from nobody. */
  public StreamSettings(
      String defaultTopic,
      String name,
      String database,
      String version,
      String runId,
      DebeziumOptions debezium) {
    this(defaultTopic, name, database, version, runId, debezium, TakeOverOffset.NONE);
  }

  public WantedLogItems wantedLogItems() {
    return new WantedLogItems(
        debezium.transactions(), debezium.wantedMessages(), debezium.heartbeatMillis());
  }

  public SourceBlock.Connector connector() {
    return new SourceBlock.Connector(version, name, database);
  }
}
