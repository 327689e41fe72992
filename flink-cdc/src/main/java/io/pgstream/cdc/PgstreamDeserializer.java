package io.pgstream.cdc;

import static java.util.Objects.requireNonNull;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Operation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.cdc.debezium.DebeziumDeserializationSchema;
import org.apache.flink.util.Collector;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Turns the changes that Flink CDC's {@code PostgresIncrementalSource} reads, and rows of {@code
 * pgstream.events}, into pgstream's events. A change that does not arrive whole becomes an event
 * with a failure. The source needs {@link #debeziumProperties}.
 *
 * <p>It holds nothing back between records, since a deserializer has no part in a checkpoint. So a
 * change of the primary key stays the DELETE and the INSERT that Flink CDC makes of it.
 */
@PublicEvolving
public final class PgstreamDeserializer implements DebeziumDeserializationSchema<Event> {
  private static final long serialVersionUID = 1L;

  /** By Debezium's codes, where {@code r} is a row of the snapshot. */
  private static final Map<String, Operation> OPERATIONS =
      Map.of(
          "r", Operation.INSERT,
          "c", Operation.INSERT,
          "u", Operation.UPDATE,
          "d", Operation.DELETE);

  /** A publication names the partition unless it publishes through the root. */
  private static final Pattern OUTBOX = Pattern.compile("events(_\\d+)?");

  private final long streamId;
  private final String topic;
  private final Map<String, String> names;

  /** Each of a task manager's readers has a copy of the source, and so of this. */
  private transient @Nullable Map<List<String>, TableEvents> tables;

  /**
   * @param streamId which rows of {@code pgstream.events} to send
   * @param topic the topic of each event whose metadata names none
   */
  public PgstreamDeserializer(long streamId, String topic) {
    this(streamId, requireNonNull(topic, "topic"), Map.of());
  }

  private PgstreamDeserializer(long streamId, String topic, Map<String, String> names) {
    this.streamId = streamId;
    this.topic = topic;
    this.names = names;
  }

  /**
   * With a {@code tg_name} for a table's events, which is otherwise the table's name.
   *
   * @param table as {@code schema.table}
   */
  public PgstreamDeserializer withName(String table, String name) {
    Map<String, String> more = new HashMap<>(names);
    more.put(table, name);
    return new PgstreamDeserializer(streamId, topic, Map.copyOf(more));
  }

  /** What the source needs so that values arrive unaltered. Add your own properties to these. */
  public static Properties debeziumProperties() {
    Properties properties = new Properties();
    properties.setProperty("plugin.name", "pgoutput");
    properties.setProperty("converters", "pgstream");
    properties.setProperty("pgstream.type", ValueKeeper.class.getName());
    // Otherwise a value of a type that Debezium does not know looks like a null.
    properties.setProperty("include.unknown.datatypes", "true");
    // Debezium reads a bytea as hex, whatever the server's setting is.
    properties.setProperty("database.options", "-c bytea_output=hex");
    // Flink CDC would log each tombstone's key, and count it as an error.
    properties.setProperty("tombstones.on.delete", "false");
    return properties;
  }

  @Override
  public void deserialize(SourceRecord record, Collector<Event> out) {
    if (!(record.value() instanceof Struct value) || value.schema().field("op") == null) {
      return;
    }
    Operation operation = OPERATIONS.get(value.getString("op"));
    if (operation == null) {
      return;
    }
    Struct source = value.getStruct("source");
    String schema = source.getString("schema");
    String table = source.getString("table");
    if (!schema.equals("pgstream")) {
      eventsOf(record, schema, table).events(value, operation).forEach(out::collect);
    } else if (OUTBOX.matcher(table).matches()
        && operation == Operation.INSERT
        && value.getStruct("after").getInt64("stream_id") == streamId) {
      eventsOf(record, schema, "events").events(value, operation).forEach(out::collect);
    }
  }

  private TableEvents eventsOf(SourceRecord record, String schema, String table) {
    if (tables == null) {
      tables = new HashMap<>();
    }
    return tables.compute(
        List.of(schema, table),
        (id, known) ->
            known != null && known.fits(record)
                ? known
                : new TableEvents(
                    record, schema, table, names.getOrDefault(schema + "." + table, table), topic));
  }

  @Override
  public TypeInformation<Event> getProducedType() {
    return Event.TYPE;
  }
}
