package io.pgstream.udfs.event;

import org.jspecify.annotations.Nullable;

/**
 * A record for Kafka.
 *
 * @param id the same each time that this event is sent
 * @param subscription null for a manual event, as is the table
 */
public record Event(
    String id, Route route, byte[] value, @Nullable String subscription, @Nullable String table) {}
