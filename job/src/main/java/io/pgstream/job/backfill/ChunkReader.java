package io.pgstream.job.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.ServerText;
import io.pgstream.job.store.ChunkStore;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.value.Row;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;
import org.postgresql.jdbc.PgResultSet;

/** Reads chunks on one connection, each in a short transaction that locks out only DDL. */
final class ChunkReader implements AutoCloseable {
  /** The rows after one cursor and up to the next. Null stands for the start and for the end. */
  record Plan(@Nullable String after, @Nullable String next, Snapshot planned) {}

  private final Database database;
  private final ServerText text;
  private final String backfill;
  private final int oid;

  ChunkReader(PostgresConfig postgres, String backfill, int oid) {
    // Values must arrive as Postgres's text.
    database = Database.open(postgres, Map.of("binaryTransfer", "false", "prepareThreshold", "0"));
    this.backfill = backfill;
    this.oid = oid;
    text = ServerText.of(database);
  }

  Chunk read(Plan plan) {
    ChunkStore store = new ChunkStore(database, oid);
    ChunkStore.Source source = store.open(backfill, plan.after(), plan.next());
    String definition = source.definition();
    List<Column> columns = store.columns(source);
    List<Row> rows = fetch(source.query(), columns.size());
    database.script("rollback");
    // An oid of its own, so that the operators keep the live table's rules beside it.
    Table table =
        definition == null
            ? new Table(~oid, "pgstream", "events", columns, "{}", "{}")
            : new Table(~oid, source.schema(), source.name(), columns, definition, "{}");
    return new Chunk(
        table,
        source.schema() + "." + source.name(),
        rows,
        Snapshot.parse(source.snapshot()),
        plan.planned(),
        plan.next());
  }

  private List<Row> fetch(String query, int width) {
    try (Statement statement = database.connection().createStatement()) {
      statement.setEscapeProcessing(false);
      ResultSet result = statement.executeQuery(query);
      List<Row> rows = new ArrayList<>();
      boolean[] binary = new boolean[width];
      for (int i = 0; i < width; i++) {
        binary[i] =
            text.isUtf8() && result.unwrap(PgResultSet.class).getColumnOID(i + 1) == Oid.BYTEA;
      }
      List<byte @Nullable []> values = new ArrayList<>(width);
      while (result.next()) {
        values.clear();
        for (int i = 0; i < width; i++) {
          // As bytes, the driver gives a value's text untouched. Only a bytea it decodes,
          // which is how the text of a database in another encoding comes.
          byte[] value = result.getBytes(i + 1);
          values.add(value != null && binary[i] ? result.getString(i + 1).getBytes(UTF_8) : value);
        }
        rows.add(text.row(Row.ofUtf8(values)));
      }
      return rows;
    } catch (SQLException e) {
      throw database.failure(e);
    }
  }

  @Override
  public void close() {
    database.abort();
  }
}
