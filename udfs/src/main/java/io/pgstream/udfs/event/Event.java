package io.pgstream.udfs.event;

import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import org.jspecify.annotations.Nullable;

/**
 * A record for Kafka.
 *
 * @param id the same each time that this event is sent
 * @param value null for a tombstone
 */
public record Event(String id, Route route, byte @Nullable [] value, Origin origin) {
  /** Where an event comes from. A manual event has a commit and nothing else. */
  public record Origin(
      @Nullable String subscription,
      @Nullable String table,
      @Nullable Operation operation,
      Commit commit) {}

  public Event failed(String reason) {
    return new Event(id, route.failed(reason), value, origin);
  }
}
