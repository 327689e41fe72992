package io.pgstream.cdc;

import static io.debezium.connector.postgresql.UnchangedToastedReplicationMessageColumn.UNCHANGED_TOAST_VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.debezium.data.Envelope;
import io.debezium.relational.Column;
import io.debezium.relational.CustomConverterRegistry;
import io.debezium.relational.TableId;
import io.debezium.spi.converter.ConvertedField;
import io.debezium.spi.converter.CustomConverter;
import io.pgstream.event.Event;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Oids;
import java.math.BigDecimal;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.cdc.connectors.base.utils.SplitKeyUtils;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

/**
 * On records of a table {@code t (id, v)}. Values are given as Debezium gives them to a converter.
 */
class PgstreamDeserializerTest {
  private static final TableId TABLE = new TableId(null, "public", "t");
  private static final Schema KEY = SchemaBuilder.struct().field("id", Schema.INT64_SCHEMA).build();
  private static final Schema SOURCE =
      SchemaBuilder.struct()
          .field("db", Schema.STRING_SCHEMA)
          .field("schema", Schema.STRING_SCHEMA)
          .field("table", Schema.STRING_SCHEMA)
          .field("ts_ms", Schema.INT64_SCHEMA)
          .field("txId", Schema.INT64_SCHEMA)
          .field("lsn", Schema.INT64_SCHEMA)
          .build();

  @SuppressWarnings("unchecked") // Debezium makes the same cast.
  private final CustomConverterRegistry converters =
      new CustomConverterRegistry(
          List.of((CustomConverter<SchemaBuilder, ConvertedField>) (Object) new ValueKeeper()));

  private final PgstreamDeserializer deserializer = new PgstreamDeserializer(1, "events");
  private final Column id = column("id", Oids.INT4);
  private Column v = column("v", Oids.TEXT);

  private static Column column(String name, int oid) {
    return Column.editor().name(name).nativeType(oid).jdbcType(Types.OTHER).type("some").create();
  }

  private Object kept(Column column, Object value) {
    converters.registerConverterFor(TABLE, column, null);
    return converters.getValueConverter(TABLE, column).orElseThrow().convert(value);
  }

  private Struct row(Integer key, Object value) {
    SchemaBuilder schema = SchemaBuilder.struct().optional();
    for (Column column : List.of(id, v)) {
      schema.field(
          column.name(),
          converters.registerConverterFor(TABLE, column, null).orElseThrow().build());
    }
    return new Struct(schema.build()).put("id", kept(id, key)).put(v.name(), kept(v, value));
  }

  private Event event(String op, Struct before, Struct after, long lsn) {
    Schema row = (after == null ? before : after).schema();
    Schema schema =
        Envelope.defineSchema().withName("t").withRecord(row).withSource(SOURCE).build().schema();
    Struct source = new Struct(SOURCE).put("db", "d").put("schema", "public").put("table", "t");
    Struct value = new Struct(schema).put("op", op).put("before", before).put("after", after);
    value.put("ts_ms", 9L).put("source", source.put("ts_ms", 5L).put("txId", 7L).put("lsn", lsn));
    List<Event> events = new ArrayList<>();
    deserializer.deserialize(
        new SourceRecord(null, null, "t", KEY, null, schema, value), new ListCollector<>(events));
    assertThat(events).hasSize(1);
    return events.get(0);
  }

  /** The value's text in the envelope, or the failure. */
  private String snapshotOf(int type, Object value) {
    v = column("v", type);
    Event event = event("r", null, row(1, value), 0);
    return event.failure() != null
        ? event.failure()
        : Json.parse(new String(event.value(), UTF_8)).get("new").get("v").text();
  }

  @Test
  void anUpdateIsOneEventWithBothRows() {
    Event event = event("u", row(1, "a"), row(1, "b"), 1);
    assertThat(event.value())
        .asString(UTF_8)
        .isEqualTo(
            """
            {"tg_name":"t","tg_op":"UPDATE","tg_table_name":"t","tg_table_schema":"public",\
            "timestamp":5,"new":{"id":1,"v":"b"},"old":{"id":1,"v":"a"}}\
            """);
    assertThat(event.key()).asString(UTF_8).isEqualTo("{\"id\":1}");
    assertThat(event.transactionId()).isEqualTo(7);
    assertThat(event.failure()).isNull();
  }

  @Test
  void anOldRowThatIsMissingOrMayBeOnlyAKeyFails() {
    assertThat(event("u", null, row(1, "b"), 1).failure()).contains("lacks the old row");
    assertThat(event("d", row(1, null), null, 1).failure()).contains("only a key");
    assertThat(event("d", row(null, "a"), null, 1).failure()).contains("only a key");
    assertThat(event("d", row(1, "a"), null, 1).failure()).isNull();
  }

  @Test
  void aValueThatWasLostFailsAndIsNotQuoted() {
    assertThat(snapshotOf(Oids.TEXT, UNCHANGED_TOAST_VALUE)).contains("the log lacks it");
    assertThat(snapshotOf(Oids.NUMERIC, UNCHANGED_TOAST_VALUE)).contains("does not give whole");
    assertThat(snapshotOf(Oids.BYTEA, "secret"))
        .isEqualTo("column \"v\" has a value that Flink CDC does not give whole");
    assertThat(snapshotOf(Oids.INTERVAL, "1 day")).contains("has the type some");
    assertThat(snapshotOf(Oids.INTERVAL, null)).isEqualTo("null");
    v = column("gr\uffc3\uffb6sse", Oids.TEXT);
    assertThat(event("c", null, row(1, "a"), 1).failure()).contains("not ASCII");
  }

  /** The tests' zone, Kathmandu, skipped the first quarter of an hour of 1986. */
  @Test
  void aTimeThatASnapshotMayHaveAlteredFails() {
    assertThat(snapshotOf(Oids.TIME, Time.valueOf("10:30:00"))).contains("to milliseconds");
    assertThat(snapshotOf(Oids.DATE, java.sql.Date.valueOf("1582-10-10"))).contains("before 1583");
    assertThat(snapshotOf(Oids.DATE, java.sql.Date.valueOf("1986-01-01"))).isEqualTo("1986-01-01");
    assertThat(snapshotOf(Oids.TIMESTAMP, Timestamp.valueOf("1986-01-01 00:05:00")))
        .contains("zone skips");
    assertThat(snapshotOf(Oids.TIMESTAMP, Timestamp.valueOf("1986-01-01 00:30:00")))
        .isEqualTo("1986-01-01T00:30:00");
    assertThat(snapshotOf(Oids.TIMESTAMPTZ, Timestamp.from(Instant.parse("1985-12-31T18:35:00Z"))))
        .isEqualTo("1985-12-31T18:35:00Z");
  }

  @Test
  void flinkCdcStillFindsTheChunkOfANumber() {
    for (int type : List.of(Oids.INT4, Oids.INT8, Oids.FLOAT8, Oids.NUMERIC)) {
      Object[] ten = {kept(column("id", type), BigDecimal.TEN)};
      assertThat(SplitKeyUtils.splitKeyRangeContains(ten, new Object[] {9}, new Object[] {17}))
          .isTrue();
    }
  }

  @Test
  void anIdIsTheSameAgainAndTellsChangesApart() {
    String first = event("c", null, row(1, "a"), 1).id();
    assertThat(event("c", null, row(1, "a"), 1).id()).isEqualTo(first);
    assertThat(
            List.of(
                first,
                event("c", null, row(2, "a"), 1).id(),
                event("c", null, row(1, "a"), 2).id(),
                event("d", row(1, "a"), null, 1).id()))
        .doesNotHaveDuplicates();
  }

  @Test
  void aSourceWithoutThePropertiesIsToldSo() {
    Schema plain = SchemaBuilder.struct().optional().field("id", Schema.INT32_SCHEMA).build();
    assertThatThrownBy(() -> event("c", null, new Struct(plain).put("id", 1), 1))
        .hasMessageContaining("PgstreamDeserializer.debeziumProperties()");
  }
}
