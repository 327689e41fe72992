package io.pgstream.udfs.event;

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

/** pgstream's envelope for one subscription. All that does not vary is encoded once. */
final class Envelope {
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
      JsonBuffer opening = new JsonBuffer().raw('{');
      opening.field("tg_name").string(subscription.key());
      opening.field("tg_op").string(operation.name());
      opening.field("tg_table_name").string(table.name());
      opening.field("tg_table_schema").string(table.schema());
      openings.put(operation, opening.field("timestamp").take());
    }
  }

  /** Leaves the object open, for extensions. */
  JsonBuffer open(Change change, JsonBuffer out) {
    out.raw(requireNonNull(openings.get(change.operation()))).number(change.commit().millis());
    rows.write(change.newRow(), out.raw(NEW));
    return rows.write(change.oldRow(), out.raw(OLD));
  }
}
