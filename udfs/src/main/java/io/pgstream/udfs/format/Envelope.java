package io.pgstream.udfs.format;

import io.pgstream.udfs.json.JsonBuffer;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The fields of pgstream's envelope, which the format and the Flink SQL functions share. */
@Internal
public final class Envelope {
  public static final Set<String> FIELDS =
      Set.of("tg_name", "tg_op", "tg_table_name", "tg_table_schema", "timestamp", "new", "old");

  private Envelope() {}

  /** An envelope up to the value of its timestamp. */
  public static JsonBuffer opening(
      @Nullable String name,
      @Nullable String operation,
      @Nullable String schema,
      @Nullable String table) {
    JsonBuffer out = new JsonBuffer().raw('{');
    out.field("tg_name").string(name).field("tg_op").string(operation);
    return out.field("tg_table_name")
        .string(table)
        .field("tg_table_schema")
        .string(schema)
        .field("timestamp");
  }
}
