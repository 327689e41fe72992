package io.pgstream.job.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.event.Event;
import io.pgstream.udfs.event.Header;
import io.pgstream.udfs.event.Route;
import io.pgstream.udfs.value.Row;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/** Writes records for {@link WireReader}. */
record WireWriter(DataOutputView out) {
  interface Part<T> {
    void write(WireWriter writer, T value) throws IOException;
  }

  <T> void batch(Batch<T> batch, Part<T> item) throws IOException {
    out.writeInt(batch.lane());
    list(batch.tables(), WireWriter::table);
    list(batch.items(), item);
  }

  void change(Change change) throws IOException {
    out.writeInt(change.table());
    operation(change.operation());
    row(change.oldRow());
    row(change.newRow());
    commit(change.commit());
    out.writeLong(change.ordinal());
    out.writeLong(change.lsn());
    out.writeBoolean(change.whole());
  }

  void match(Match match) throws IOException {
    change(match.change());
    out.writeInt(match.rule());
    out.writeByte(WireReader.KINDS.indexOf(match.part().kind()));
    route(match.part().route());
    text(match.transaction());
  }

  void event(Event event) throws IOException {
    text(event.id());
    route(event.route());
    bytes(event.value());
    Event.Origin origin = event.origin();
    text(origin.subscription());
    text(origin.table());
    operation(origin.operation());
    commit(origin.commit());
  }

  private void operation(@Nullable Operation operation) throws IOException {
    out.writeByte(WireReader.OPERATIONS.indexOf(operation));
  }

  private void commit(Commit commit) throws IOException {
    out.writeLong(commit.lsn());
    out.writeLong(commit.micros());
    out.writeLong(commit.xid());
    out.writeLong(commit.previousEnd());
  }

  private void table(Table table) throws IOException {
    out.writeInt(table.oid());
    text(table.schema());
    text(table.name());
    list(table.columns(), WireWriter::column);
    text(table.definition());
    text(table.laterTypes());
  }

  private void column(Column column) throws IOException {
    text(column.name());
    out.writeInt(column.type());
    out.writeInt(column.modifier());
  }

  private void route(Route route) throws IOException {
    text(route.topic());
    bytes(route.key());
    list(route.headers(), WireWriter::header);
    text(route.failure());
  }

  private void header(Header header) throws IOException {
    text(header.name());
    bytes(header.value());
  }

  private void row(@Nullable Row row) throws IOException {
    out.writeShort(row == null ? -1 : row.size());
    if (row == null) {
      return;
    }
    list(row.garbled(), (writer, column) -> out.writeShort(column));
    for (int i = 0; i < row.size(); i++) {
      out.writeInt(row.isNull(i) ? -1 : row.end(i) - row.start(i));
    }
    for (int i = 0; i < row.size(); i++) {
      if (!row.isNull(i)) {
        out.write(row.bytes(), row.start(i), row.end(i) - row.start(i));
      }
    }
  }

  private <T> void list(List<T> values, Part<T> part) throws IOException {
    out.writeInt(values.size());
    for (T value : values) {
      part.write(this, value);
    }
  }

  private void text(@Nullable String text) throws IOException {
    bytes(text == null ? null : text.getBytes(UTF_8));
  }

  private void bytes(byte @Nullable [] bytes) throws IOException {
    out.writeInt(bytes == null ? -1 : bytes.length);
    if (bytes != null) {
      out.write(bytes);
    }
  }
}
