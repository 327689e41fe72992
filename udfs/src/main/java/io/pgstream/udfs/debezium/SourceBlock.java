package io.pgstream.udfs.debezium;

import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.format.StreamSettings;
import org.apache.flink.annotation.Internal;

/** Makes the {@code source} of Debezium's records for one table, or for none. */
@Internal
public final class SourceBlock {
  /** Who sends the records. */
  public record Connector(String version, String name, String database) {
    static Connector of(StreamSettings settings) {
      return new Connector(settings.version(), settings.name(), settings.database());
    }
  }

  private static final ConnectValue POSTGRESQL = ConnectValue.of("postgresql");

  private final boolean backfill;
  private final ConnectValue version;
  private final ConnectValue name;
  private final ConnectValue snapshot;
  private final ConnectValue database;
  private final ConnectValue schema;
  private final ConnectValue table;

  SourceBlock(Connector connector, String schema, String table, boolean backfill) {
    this.backfill = backfill;
    version = ConnectValue.of(connector.version());
    name = ConnectValue.of(connector.name());
    snapshot = ConnectValue.of(backfill ? "incremental" : "false");
    database = ConnectValue.of(connector.database());
    this.schema = ConnectValue.of(schema);
    this.table = ConnectValue.of(table);
  }

  /** In the order of {@link EnvelopeSchema}'s fields. */
  ConnectValue of(LogItem item) {
    Commit commit = item.commit();
    String sequence =
        commit.previousEnd() == 0
            ? "[null,\"" + item.lsn() + "\"]"
            : "[\"" + commit.previousEnd() + "\",\"" + item.lsn() + "\"]";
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
        schema,
        table,
        backfill || commit.xid() == 0 ? ConnectValue.NULL : ConnectValue.of(commit.xid()),
        backfill ? ConnectValue.NULL : ConnectValue.of(item.lsn()),
        ConnectValue.NULL,
        ConnectValue.NULL,
        ConnectValue.NULL);
  }
}
