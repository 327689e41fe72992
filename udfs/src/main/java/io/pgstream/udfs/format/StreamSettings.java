package io.pgstream.udfs.format;

import io.pgstream.udfs.debezium.DebeziumOptions;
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
    DebeziumOptions debezium)
    implements Serializable {}
