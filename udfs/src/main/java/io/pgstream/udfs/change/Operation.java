package io.pgstream.udfs.change;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

@Internal
public enum Operation {
  INSERT,
  UPDATE,
  DELETE,
  TRUNCATE;

  /** Null if there is none of that name. */
  public static @Nullable Operation named(@Nullable String name) {
    for (Operation one : values()) {
      if (one.name().equals(name)) {
        return one;
      }
    }
    return null;
  }
}
