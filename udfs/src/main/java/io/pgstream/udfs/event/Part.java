package io.pgstream.udfs.event;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of the records that a change becomes. Only Debezium's format makes more than one. */
public record Part(Kind kind, Route route) {
  public enum Kind {
    WHOLE,
    /** The first of the three records of a changed primary key. */
    DELETE,
    TOMBSTONE,
    CREATE
  }

  static List<Part> whole(@Nullable Route route) {
    return route == null ? List.of() : List.of(new Part(Kind.WHOLE, route));
  }
}
