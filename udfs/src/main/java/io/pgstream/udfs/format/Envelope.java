package io.pgstream.udfs.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.TypeTree;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** pgstream's envelope. All that does not vary for a subscription is encoded once. */
@Internal
public final class Envelope {
  public static final Set<String> FIELDS =
      Set.of("tg_name", "tg_op", "tg_table_name", "tg_table_schema", "timestamp", "new", "old");

  private static final byte[] NEW = ",\"new\":".getBytes(UTF_8);
  private static final byte[] OLD = ",\"old\":".getBytes(UTF_8);

  private final Map<Operation, byte[]> openings = new EnumMap<>(Operation.class);
  private final RowWriter rows;

  Envelope(Table table, TypeTree types, Subscription subscription) {
    rows =
        new RowWriter(
            table,
            types,
            table.columns().stream().map(Column::name).filter(subscription::includes).toList());
    for (Operation operation : Operation.values()) {
      openings.put(
          operation,
          opening(subscription.key(), operation.name(), table.schema(), table.name()).take());
    }
  }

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

  /** Leaves the object open, for extensions. */
  JsonBuffer open(Change change, JsonBuffer out) {
    out.raw(requireNonNull(openings.get(change.operation()))).number(change.commit().millis());
    rows.write(change.newRow(), out.raw(NEW));
    return rows.write(change.oldRow(), out.raw(OLD));
  }
}
