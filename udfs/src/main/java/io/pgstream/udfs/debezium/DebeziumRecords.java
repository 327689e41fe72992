package io.pgstream.udfs.debezium;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.TransactionOrder;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Row;
import java.time.Instant;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Makes Debezium's keys and values for one version of a table, as schemas and values. */
@Internal
public final class DebeziumRecords {
  private final String topic;
  private final Names names;
  private final boolean backfill;
  private final boolean schemas;
  private final List<String> keyColumns;
  private final List<String> valueColumns;
  private final RowEncoder key;
  private final RowEncoder row;
  private final ConnectSchema keySchema;
  private final ConnectSchema valueSchema;
  private final SourceBlock source;

  public DebeziumRecords(
      Table table,
      Definition definition,
      Subscription subscription,
      DebeziumOptions options,
      SourceBlock.Connector connector) {
    topic = topicOf(connector.name(), table.qualifiedName());
    names = new Names(options);
    backfill = definition.backfill() != null;
    schemas = options.schemas() || options.hasPlugins();
    List<String> chosen =
        DebeziumOptions.keyPatterns(options.get("message.key.columns")).stream()
            .flatMap(pattern -> among(table, pattern))
            .distinct()
            .toList();
    keyColumns = chosen.isEmpty() ? definition.debeziumKey() : chosen;
    Map<String, Json> required = new HashMap<>(definition.required());
    if (subscription.keepsIdentity() && !options.fillsOldRows()) {
      // Of an old row the log may have only the key.
      required.keySet().retainAll(definition.debeziumKey());
    }
    key =
        new RowEncoder(
            table,
            definition.types(),
            required,
            options,
            new ColumnMasks(DebeziumOptions.DEFAULTS),
            keyColumns);
    valueColumns =
        among(table, NameList.of(options.get("column.include.list")))
            .filter(subscription::includes)
            .toList();
    row =
        new RowEncoder(
            table, definition.types(), required, options, new ColumnMasks(options), valueColumns);
    keySchema = key.schema(new BitSet()).required().named(names.ofSchema(topic + ".Key"));
    valueSchema = envelope(new BitSet());
    source = new SourceBlock(connector, table.schema(), table.name(), backfill);
  }

  static String topicOf(String prefix, String table) {
    return (prefix + "." + table).replaceAll("[^A-Za-z0-9._-]", "_");
  }

  /** The table's columns that a list names; all if it is empty. */
  private static Stream<String> among(Table table, NameList list) {
    return table.columns().stream()
        .map(Column::name)
        .filter(name -> list.isEmpty() || list.has(table.qualifiedName() + "." + name));
  }

  private ConnectSchema envelope(BitSet asText) {
    return EnvelopeSchema.of(names.ofSchema(topic), row.schema(asText));
  }

  /** Debezium's own topic for the table, which also names its schemas. */
  public String topic() {
    return topic;
  }

  public List<String> keyColumns() {
    return keyColumns;
  }

  public List<String> valueColumns() {
    return valueColumns;
  }

  /**
   * Null if the table has no key. Its schema never varies, since a key's bytes pick the partition.
   */
  public @Nullable ConnectRecord key(Row values) {
    return key.isEmpty()
        ? null
        : new ConnectRecord(keySchema, key.encode(values, true, new BitSet()));
  }

  /** A quick answer for most updates. If it is false, the keys may still be equal. */
  public boolean surelyKeepsKey(Row oldRow, Row newRow) {
    return key.isSameText(oldRow, newRow);
  }

  /** Debezium's placeholder for an unchanged TOASTed value fits only some types. */
  public boolean canMarkAbsentValues(Change change) {
    return change.newRow() == null || row.canMarkGaps(change.newRow());
  }

  /**
   * Where schemas are sent, a value that does not fit its type changes the schema. Elsewhere it is
   * text under the usual one.
   *
   * @param shownAs the change's own operation, or that of one half of an update that changed the
   *     key
   */
  public ConnectRecord value(Change change, Operation shownAs, @Nullable TransactionOrder order) {
    Row oldRow = shownAs == Operation.INSERT ? null : change.oldRow();
    BitSet asText = new BitSet();
    ConnectValue before = row.encode(oldRow, true, asText);
    ConnectValue after =
        row.encode(shownAs == Operation.DELETE ? null : change.newRow(), false, asText);
    boolean changesSchema = schemas && !asText.isEmpty();
    if (changesSchema) {
      // Both rows share one schema.
      before = row.encode(oldRow, true, asText);
    }
    Instant now = Instant.now();
    long nanos = now.getEpochSecond() * 1_000_000_000 + now.getNano();
    return new ConnectRecord(
        changesSchema ? envelope(asText) : valueSchema,
        ConnectValue.struct(
            before,
            after,
            source.of(change),
            Transactions.block(order),
            ConnectValue.of(letter(shownAs)),
            ConnectValue.of(nanos / 1_000_000),
            ConnectValue.of(nanos / 1000),
            ConnectValue.of(nanos)));
  }

  /** Whether a value has the table's usual schema. */
  @SuppressWarnings("ReferenceEquality") // That one is made once.
  public boolean isUsual(ConnectRecord value) {
    return value.schema() == valueSchema;
  }

  /** Its {@code op}. */
  public String letter(Operation operation) {
    return switch (operation) {
      case INSERT -> backfill ? "r" : "c";
      case UPDATE -> "u";
      case DELETE -> "d";
      case TRUNCATE -> "t";
    };
  }
}
