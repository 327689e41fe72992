package io.pgstream.udfs.debezium;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.value.Row;
import java.time.Instant;
import java.util.BitSet;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Makes Debezium's keys and values for one version of a table, as schemas and values. */
@Internal
public final class DebeziumRecords {
  /** What each record's {@code source} says of who sent it. */
  public record Connector(String version, String name, String database) {}

  private static final ConnectValue POSTGRESQL = ConnectValue.of("postgresql");

  private static final ConnectValue UNAVAILABLE = ConnectValue.of("__debezium_unavailable_value");

  private final String topic;
  private final boolean backfill;
  private final boolean schemas;
  private final RowEncoder key;
  private final RowEncoder row;
  private final ConnectSchema keySchema;
  private final ConnectSchema valueSchema;
  private final ConnectValue version;
  private final ConnectValue name;
  private final ConnectValue snapshot;
  private final ConnectValue database;
  private final ConnectValue schemaName;
  private final ConnectValue tableName;

  public DebeziumRecords(
      Table table,
      Definition definition,
      Subscription subscription,
      DebeziumOptions options,
      Connector connector) {
    topic = (connector.name() + "." + table.qualifiedName()).replaceAll("[^A-Za-z0-9._-]", "_");
    backfill = definition.backfill() != null;
    schemas = options.schemas();
    key = new RowEncoder(table, definition, options, definition.debeziumKey());
    row =
        new RowEncoder(
            table,
            definition,
            options,
            table.columns().stream().map(Column::name).filter(subscription::includes).toList());
    keySchema = key.schema(new BitSet()).required().named(topic + ".Key");
    valueSchema = EnvelopeSchema.of(topic, row.schema(new BitSet()));
    version = ConnectValue.of(connector.version());
    name = ConnectValue.of(connector.name());
    snapshot = ConnectValue.of(backfill ? "incremental" : "false");
    database = ConnectValue.of(connector.database());
    schemaName = ConnectValue.of(table.schema());
    tableName = ConnectValue.of(table.name());
  }

  /** Debezium's own topic for the table, which also names its schemas. */
  public String topic() {
    return topic;
  }

  /**
   * Null if the table has no key. Its schema never varies, since a key's bytes pick the partition.
   */
  public @Nullable ConnectRecord key(Row values) {
    return key.isEmpty()
        ? null
        : new ConnectRecord(keySchema, key.encode(values, new BitSet(), ConnectValue.NULL));
  }

  /** Debezium's placeholder for an unchanged TOASTed value is a string, and fits no other type. */
  public boolean canMarkAbsentValues(Change change) {
    return change.newRow() == null || row.lacksOnlyStrings(change.newRow());
  }

  /**
   * With {@code schemas.enable}, a value that does not fit its type changes the schema. Without, it
   * is text under the usual one.
   *
   * @param shownAs the change's own operation, or that of one half of an update that changed the
   *     key
   */
  public ConnectRecord value(Change change, Operation shownAs, @Nullable TransactionOrder order) {
    Row oldRow = shownAs == Operation.INSERT ? null : change.oldRow();
    BitSet asText = new BitSet();
    ConnectValue before = row.encode(oldRow, asText, ConnectValue.NULL);
    ConnectValue after =
        row.encode(shownAs == Operation.DELETE ? null : change.newRow(), asText, UNAVAILABLE);
    if (schemas && !asText.isEmpty()) {
      // Both rows share one schema.
      before = row.encode(oldRow, asText, ConnectValue.NULL);
    }
    Instant now = Instant.now();
    long nanos = now.getEpochSecond() * 1_000_000_000 + now.getNano();
    return new ConnectRecord(
        schemas && !asText.isEmpty() ? EnvelopeSchema.of(topic, row.schema(asText)) : valueSchema,
        ConnectValue.struct(
            before,
            after,
            source(change),
            order == null
                ? ConnectValue.NULL
                : ConnectValue.struct(
                    ConnectValue.of(order.id()),
                    ConnectValue.of(order.inTransaction()),
                    ConnectValue.of(order.inTable())),
            ConnectValue.of(letter(shownAs)),
            ConnectValue.of(nanos / 1_000_000),
            ConnectValue.of(nanos / 1000),
            ConnectValue.of(nanos)));
  }

  /** In the order of {@link EnvelopeSchema}'s fields. */
  private ConnectValue source(Change change) {
    Commit commit = change.commit();
    String sequence =
        commit.previousEnd() == 0
            ? "[null,\"" + change.lsn() + "\"]"
            : "[\"" + commit.previousEnd() + "\",\"" + change.lsn() + "\"]";
    return ConnectValue.struct(
        version,
        POSTGRESQL,
        name,
        ConnectValue.of(commit.millis()),
        snapshot,
        database,
        ConnectValue.of(sequence),
        ConnectValue.of(commit.micros()),
        ConnectValue.of(commit.micros() * 1000),
        schemaName,
        tableName,
        backfill ? ConnectValue.NULL : ConnectValue.of(commit.xid()),
        backfill ? ConnectValue.NULL : ConnectValue.of(change.lsn()),
        ConnectValue.NULL,
        ConnectValue.NULL,
        ConnectValue.NULL);
  }

  private String letter(Operation operation) {
    return switch (operation) {
      case INSERT -> backfill ? "r" : "c";
      case UPDATE -> "u";
      case DELETE -> "d";
      case TRUNCATE -> "t";
    };
  }
}
