package io.pgstream.udfs.debezium;

import org.apache.flink.annotation.Internal;

/** A key or a value as Kafka Connect holds it, before any converter. */
@Internal
public record ConnectRecord(ConnectSchema schema, ConnectValue value) {}
