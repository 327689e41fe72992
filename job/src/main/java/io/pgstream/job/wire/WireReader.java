package io.pgstream.job.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.event.Event;
import io.pgstream.udfs.event.Header;
import io.pgstream.udfs.event.Part;
import io.pgstream.udfs.event.Route;
import io.pgstream.udfs.value.Row;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.core.memory.DataInputView;
import org.jspecify.annotations.Nullable;

/** Reads what {@link WireWriter} wrote. */
record WireReader(DataInputView in) {
  static final List<Operation> OPERATIONS = Arrays.asList(Operation.values());

  static final List<Part.Kind> KINDS = List.of(Part.Kind.values());

  interface Item<T> {
    T read(WireReader reader) throws IOException;
  }

  <T> Batch<T> batch(Item<T> item) throws IOException {
    return new Batch<>(in.readInt(), list(WireReader::table), list(item));
  }

  Change change() throws IOException {
    return new Change(
        in.readInt(),
        requireNonNull(operation()),
        row(),
        row(),
        commit(),
        in.readLong(),
        in.readLong(),
        in.readBoolean());
  }

  Match match() throws IOException {
    return new Match(
        change(), in.readInt(), new Part(KINDS.get(in.readByte()), route()), optionalText());
  }

  Event event() throws IOException {
    return new Event(
        text(),
        route(),
        bytes(),
        new Event.Origin(optionalText(), optionalText(), operation(), commit()));
  }

  private @Nullable Operation operation() throws IOException {
    int index = in.readByte();
    return index < 0 ? null : OPERATIONS.get(index);
  }

  private Commit commit() throws IOException {
    return new Commit(in.readLong(), in.readLong(), in.readLong(), in.readLong());
  }

  private Table table() throws IOException {
    return new Table(
        in.readInt(),
        text(),
        text(),
        list(reader -> new Column(text(), in.readInt(), in.readInt())),
        text(),
        text());
  }

  private Route route() throws IOException {
    return new Route(text(), bytes(), list(reader -> new Header(text(), bytes())), optionalText());
  }

  private @Nullable Row row() throws IOException {
    int size = in.readShort();
    if (size < 0) {
      return null;
    }
    List<Integer> garbled = list(reader -> (int) in.readShort());
    int[] bounds = new int[2 * size];
    int end = 0;
    for (int i = 0; i < size; i++) {
      int length = in.readInt();
      bounds[2 * i] = length < 0 ? -1 : end;
      end += Math.max(length, 0);
      bounds[2 * i + 1] = end;
    }
    byte[] bytes = new byte[end];
    in.readFully(bytes);
    return new Row(bytes, bounds, garbled);
  }

  private <T> List<T> list(Item<T> item) throws IOException {
    int size = in.readInt();
    List<T> values = new ArrayList<>(size);
    for (int i = 0; i < size; i++) {
      values.add(item.read(this));
    }
    return values;
  }

  private String text() throws IOException {
    return requireNonNull(optionalText());
  }

  private @Nullable String optionalText() throws IOException {
    byte[] bytes = bytes();
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  private byte @Nullable [] bytes() throws IOException {
    int length = in.readInt();
    if (length < 0) {
      return null;
    }
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return bytes;
  }
}
