package io.pgstream.udfs.format;

import io.pgstream.udfs.route.Route;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** A record whose topic, key and headers are known, and whose value is built after the shuffle. */
@Internal
public record PendingRecord(Kind kind, Route route) {
  /**
   * Tells apart the records of one change. All but the first kind end the event's id with their
   * name.
   */
  public enum Kind {
    /** The change as it is. */
    CHANGE,
    /** The old row of an update that changed the key. */
    DELETE,
    /** A null value, so that compaction removes the key. */
    TOMBSTONE,
    /** The new row of an update that changed the key. */
    CREATE
  }

  /** For a change that becomes one record. */
  public static List<PendingRecord> one(Route route) {
    return List.of(new PendingRecord(Kind.CHANGE, route));
  }
}
