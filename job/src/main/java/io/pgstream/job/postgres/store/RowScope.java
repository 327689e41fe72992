package io.pgstream.job.postgres.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.Json;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The part of a table that is to be read. See {@code scopes.sql}. */
@Internal
public sealed interface RowScope {
  enum All implements RowScope {
    ROWS
  }

  /** The partitions that these notices name. */
  record Partitions(List<String> notices) implements RowScope {}

  /** The rows that have these keys, each a JSON object. */
  record Keys(List<String> keys) implements RowScope {}

  /** Whether Postgres can take a record's key among {@link Keys}. */
  static boolean isKey(String text) {
    return !text.contains("\\u0000") && Json.ofRecord(text.getBytes(UTF_8)) instanceof Json.Obj;
  }

  default @Nullable String json() {
    if (this instanceof Partitions partitions) {
      return "{\"notices\":[\"" + String.join("\",\"", partitions.notices()) + "\"]}";
    }
    return this instanceof Keys some ? "{\"keys\":[" + String.join(",", some.keys()) + "]}" : null;
  }
}
