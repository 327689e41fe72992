package io.pgstream.udfs.event;

import io.pgstream.udfs.debezium.DebeziumOptions;
import java.io.Serializable;

/** What events take from the stream that sends them. */
public record StreamSettings(
    String defaultTopic,
    String name,
    String database,
    String version,
    String runId,
    DebeziumOptions debezium)
    implements Serializable {}
