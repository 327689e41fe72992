package io.pgstream.cdc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.rule.Rule;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Makes the events of one version of a table. It gives the table the definition that a subscription
 * to all of its columns would, so that the rule which writes them is that of pgstream's own reader.
 */
final class TableEvents {
  private final JsonBuffer out = new JsonBuffer();
  private final Schema envelope;
  private final Table table;
  private final List<String> key;
  private final Rule rule;
  private final boolean hasGarbledName;

  TableEvents(SourceRecord record, String schema, String name, String subscription, String topic) {
    envelope = record.valueSchema();
    key =
        record.keySchema() == null
            ? List.of()
            : record.keySchema().fields().stream().map(Field::name).toList();
    List<Column> columns =
        envelope.field("after").schema().fields().stream()
            .map(field -> new Column(field.name(), ValueKeeper.typeOf(field), -1))
            .toList();
    table = new Table(0, schema, name, columns, definition(subscription), "{}");
    rule = Rule.compile(table, StreamSettings.ofTopic(topic)).get(0);
    // Debezium reads each byte of a name in the log as a signed char.
    hasGarbledName =
        columns.stream().flatMapToInt(column -> column.name().chars()).anyMatch(c -> c >= 0xff80);
  }

  private String definition(String subscription) {
    JsonBuffer json = new JsonBuffer().raw('{').field("version").number(1).field("key").raw('[');
    key.forEach(column -> json.next().string(column));
    Types.describe(json.raw(']').field("types"));
    json.field("subscriptions").raw("[{").field("key").string(subscription);
    return json.field("operation").string("ALL").raw("}]}").toString();
  }

  /** Debezium makes a new schema whenever it learns of the table again. */
  @SuppressWarnings("ReferenceEquality")
  boolean fits(SourceRecord record) {
    return record.valueSchema() == envelope;
  }

  List<Event> events(Struct value, Operation operation) {
    Struct source = value.getStruct("source");
    boolean snapshot = value.getString("op").equals("r");
    List<String> failures = new ArrayList<>();
    if (hasGarbledName) {
      failures.add("Flink CDC garbles a column's name that is not ASCII");
    }
    Row oldRow = row(value.getStruct("before"), failures);
    if (operation != Operation.INSERT && (oldRow == null || mayBeOnlyAKey(oldRow))) {
      failures.add(
          oldRow == null
              ? "the log lacks the old row: the table's replica identity was not FULL"
              : "the old row may be only a key, as when the table's replica identity is not FULL");
    }
    Row newRow = row(value.getStruct("after"), failures);
    // Flink CDC does not say where a commit is. A snapshot's row has the time when it was read.
    Commit commit =
        snapshot
            ? new Commit(0, value.getInt64("ts_ms") * 1000, 0, 0)
            : new Commit(0, source.getInt64("ts_ms") * 1000, number(source, "txId"), 0);
    long lsn = snapshot ? 0 : number(source, "lsn");
    Change change = new Change(0, operation, oldRow, newRow, commit, 0, lsn, true);
    List<Event> events = rule.events(change);
    if (table.isOutbox()) {
      // The columns that its rule reads are all of types that arrive whole.
      return events;
    }
    Event event = events.get(0).withId(id(source.getString("db"), change));
    return List.of(failures.isEmpty() ? event : event.withFailure(failures.get(0)));
  }

  private static long number(Struct source, String field) {
    return requireNonNullElse(source.getInt64(field), 0L);
  }

  /** A value that was lost is null, and adds its reason to the failures. */
  private @Nullable Row row(@Nullable Struct values, List<String> failures) {
    if (values == null) {
      return null;
    }
    List<@Nullable String> texts = new ArrayList<>();
    for (Column column : table.columns()) {
      try {
        texts.add(ValueKeeper.text(column.type(), values.getWithoutDefault(column.name())));
      } catch (InvalidValueException e) {
        texts.add(null);
        failures.add("column \"" + column.name() + "\" " + requireNonNull(e.getMessage()));
      }
    }
    return Row.of(texts);
  }

  /**
   * Without the full identity, Postgres logs nulls for the other columns, and Debezium does not
   * pass on which of the two it logged. So a whole row that looks like that is in doubt too.
   */
  private boolean mayBeOnlyAKey(Row row) {
    int[] others =
        IntStream.range(0, row.size())
            .filter(i -> !key.contains(table.columns().get(i).name()))
            .toArray();
    return (others.length > 0 && IntStream.of(others).allMatch(row::isNull))
        || key.stream().mapToInt(table::indexOf).anyMatch(i -> i >= 0 && row.isNull(i));
  }

  /** The rows of one COPY share a place in the log, and a snapshot's have none, so values count. */
  private String id(String database, Change change) {
    out.string(database).string(table.schema()).string(table.name());
    out.string(change.operation().name()).number(change.lsn());
    Row row = change.row();
    for (int i = 0; i < row.size(); i++) {
      out.string(row.text(i));
    }
    return UUID.nameUUIDFromBytes(out.take()).toString();
  }
}
