package io.pgstream.job.sql.rows;

import java.io.Serializable;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * The fields that are json or jsonb in Postgres. As a STRING such a field is JSON text, so a JSON
 * string keeps its quotes.
 *
 * @param paths with dots between names, and {@code []} for an array's elements
 */
@Internal
public record JsonPaths(Set<String> paths) implements Serializable {
  public static final JsonPaths NONE = new JsonPaths(Set.of());

  boolean isJson() {
    return paths.contains("");
  }

  JsonPaths field(String name) {
    return after("." + name);
  }

  JsonPaths elements() {
    return after("[]");
  }

  /** As the fields of an envelope have them. */
  JsonPaths inEnvelope() {
    return new JsonPaths(
        paths.stream()
            .flatMap(path -> Stream.of(".new" + path, ".old" + path))
            .collect(Collectors.toSet()));
  }

  private JsonPaths after(String step) {
    return paths.isEmpty()
        ? NONE
        : new JsonPaths(
            paths.stream()
                .filter(path -> path.startsWith(step))
                .map(path -> path.substring(step.length()))
                .collect(Collectors.toSet()));
  }
}
