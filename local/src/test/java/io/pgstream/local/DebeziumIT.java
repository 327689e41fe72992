package io.pgstream.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.udfs.json.Json;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Debezium's format, against its readers. {@link MovingIT} holds it to Debezium itself. */
class DebeziumIT {
  static final String TABLES =
      """
      create extension hstore; create extension citext; create extension ltree;
      create type mood as enum ('a', 'b c'); create type pair as (a int); create domain price as numeric(5,2);
      create table t (id serial primary key, b bool, i2 int2, i8 int8, f4 real, f8 float8, n numeric, n2 numeric(10,2), m money, s text, vc varchar(5), c char(3),
        raw bytea, u uuid, j json, jb jsonb, x xml, d date, t6 time, t3 time(3), tz timetz, ts timestamp, ts3 timestamp(3), tstz timestamptz, iv interval, e mood,
        h hstore, ci citext, lt ltree, b1 bit(1), b9 bit(9), vb varbit, ip inet, mac macaddr, r int4range, tr tstzrange, o oid, tv tsvector, dn price,
        p point, bx box, cl circle, ln line, ls lseg, pa path, pg polygon,
        ai int[], an numeric(5,2)[], ae mood[], ats timestamp[], atz timestamptz[], atx text[], au uuid[], ab bytea[], ad date[]);
      create table "k é" (a int, b text not null default 'x', v int, primary key (b, a));
      create table keyless (v int);
      create table indexed (a int not null, b text, c int, d int); create unique index a_computed on indexed (c, lower(b));
      create unique index b_first on indexed (b, a) include (d) where c > 0; create unique index c_second on indexed (a);
      """;

  static final List<String> WRITES =
      List.of(
          """
          insert into t values (1, true, 1, 2, 0.1, 1e20, -1.50, 12345.6, '12.34', 'ö"', 'a', 'a', '\\xfbff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a":  1}', '{"a":1}', '<a/>',
            '2024-12-12', '10:30:00.000250', '10:30:00.25', '10:30:00.25+02', '2024-12-12 10:30:00.000250', '2024-12-12 10:30:00.25', '2024-12-12 10:30:00.25+02',
            '1 year 2 mons -3 days 04:05:06.7', 'b c', 'a=>1,bb=>null', 'Ab', 'a.b', '1', '100000001', '0110', '10.0.0.0/8', '08:00:2b:01:02:03', '[1,5]', '[2024-01-01,)', 5, 'a:1 b', 1.5,
            '(1,2.5)', '(1,2),(3,4)', '<(1,2),3>', '{1,2,3}', '[(1,2),(3,4)]', '[(1,2),(3,4),(5,0)]', '((1,2),(3,4),(5,0))',
            '{1,null}', '{1.5}', '{a}', '{2024-12-12}', '{2024-12-12}', '{"a b",null}', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}', '{"\\\\x00"}', '{2024-12-12}')
          """,
          """
          insert into t (id, f4, f8, n, n2, m, d, t6, tz, ts, ts3, tstz, iv, b9, vb, ai, h, pa) values
            (2, 'NaN', '-Infinity', 100, 0, '-1234.5', '0044-03-15 BC', '00:00', '01:00+05:45', '0044-03-15 12:00 BC', '1969-12-31 23:59:59.999', '-infinity', '-1 mon -00:00:01.5', '000000001', '', '{}', '', '((1,2),(3,4),(5,0))'),
            (3, 1e10, 1e-7, 1e-30, -0.01, 0, '1969-12-31', null, '24:00+00', '1969-12-31 23:59:59.9995', '12345-01-01', '0044-03-15 12:00Z BC', '0', null, '00000000011111111', null, null, null)
          """,
          "update t set s = 'changed' where id = 1; delete from t where id = 2",
          """
          insert into "k é" values (1, E'😀\\x1f', 1); update "k é" set v = 2; update "k é" set a = 2; delete from "k é";
          insert into keyless values (1); delete from keyless;
          insert into indexed values (1, 'x', 1, 1), (2, null, 2, 2); update indexed set b = 'y' where a = 1; delete from indexed where a = 2
          """,
          "truncate \"k é\"");

  @AutoClose final TestStream stream = TestStream.installed();

  @Test
  void theReferencesExample() {
    stream.set("debezium", "time.precision.mode", "connect").start();
    stream
        .sql(
            "create table customers (id int primary key, first_name text, last_name text, email text, created_at timestamp)")
        .subscribe("customers", "format", "debezium");
    String xid =
        stream.text(
            "insert into customers values (1001, 'Alice', 'Smith', 'alice@example.com', to_timestamp(1714000000)) returning xmin");
    Received event = stream.event();
    assertThat(event.topic() + event.key())
        .isEqualTo(stream.name + ".public.customers{\"id\":1001}");
    assertThat(event.value())
        .startsWith(
            "{\"before\":null,\"after\":{\"id\":1001,\"first_name\":\"Alice\",\"last_name\":\"Smith\",\"email\":\"alice@example.com\",\"created_at\":1714000000000},");
    assertThat(
            Stream.of("connector", "name", "snapshot", "db", "schema", "table", "txId", "xmin")
                .map(field -> event.get("source." + field)))
        .containsExactly(
            "postgresql", stream.name, "false", stream.name, "public", "customers", xid, "null");
    assertThat(event.get("source.sequence")).endsWith(",\"" + event.get("source.lsn") + "\"]");

    Json next =
        Json.parse(stream.sql("delete from customers").events().get(0).get("source.sequence"));
    assertThat(Long.parseLong(next.items().get(0).text()))
        .isBetween(
            Long.parseLong(event.get("source.lsn")), Long.parseLong(next.items().get(1).text()));
    assertThat(event.get("op") + event.get("transaction")).isEqualTo("cnull");
    assertThat(Long.parseLong(event.get("ts_ms")))
        .isGreaterThanOrEqualTo(Long.parseLong(event.get("source.ts_ms")));
  }

  @Test
  void whatDebeziumLosesIsKeptAndConnectReadsIt() {
    stream
        .set("debezium", "schemas.enable", true)
        .sql(TABLES)
        .sql("alter table t add pr pair, add nulled int default 7")
        .subscribe("t", "format", "debezium")
        .start();
    stream
        .sql(WRITES.get(0))
        .sql(
            "update t set n = 'NaN', d = 'infinity', ai = '{{1},{2}}', pr = row(1), nulled = null");
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("schemas.enable", "true"), false);
      List<org.apache.kafka.connect.data.Struct> rows =
          stream.events().stream()
              .map(
                  event ->
                      ((org.apache.kafka.connect.data.Struct)
                              converter.toConnectData("t", event.value().getBytes(UTF_8)).value())
                          .getStruct("after"))
              .toList();
      assertThat(rows.get(0).get("n2")).isEqualTo(new BigDecimal("12345.60"));
      assertThat(Stream.of("n", "d", "ai", "pr", "nulled").map(rows.get(1)::get))
          .containsExactly("NaN", "infinity", "{{1},{2}}", "(1)", null);
    }
  }

  @Test
  void flinksOwnFormatFoldsTheTopicIntoTheTable() throws Exception {
    stream
        .sql("create table t (id int primary key, v text); insert into t values (0, 'old')")
        .subscribe("t", "format", "debezium")
        .start();
    stream.command("backfill", "t").succeeded();
    stream.sql(
        "insert into t values (1, 'a'), (2, 'b'), (3, 'c'); update t set v = 'x' where id = 1; update t set id = 4 where id = 2; delete from t where id = 3");
    assertThat(stream.events().get(0).get("op")).isEqualTo("r");

    TableEnvironment flink = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
    flink.executeSql(
        stream.expand(
            "CREATE TABLE t (id INT, v STRING) WITH ('connector' = 'kafka', 'topic' = '$topic.public.t', 'format' = 'debezium-json', 'scan.startup.mode' = 'earliest-offset',"
                + " 'scan.bounded.mode' = 'latest-offset', 'properties.bootstrap.servers' = '"
                + Servers.KAFKA.brokers()
                + "')"));
    List<String> folded = new ArrayList<>();
    try (CloseableIterator<Row> rows = flink.executeSql("SELECT * FROM t").collect()) {
      rows.forEachRemaining(
          row -> {
            String text = row.getField(0) + " " + row.getField(1);
            assertThat(
                    row.getKind().shortString().startsWith("+")
                        ? folded.add(text)
                        : folded.remove(text))
                .isTrue();
          });
    }
    assertThat(folded)
        .containsExactlyInAnyOrderElementsOf(stream.texts("select id || ' ' || v from t"));
  }

  @Test
  void filtersColumnsAndRoutingApplyAndWhatCannotWorkIsRefused() {
    stream.sql("create table t (id int primary key, v text)").start();
    stream.subscribe(
        "t",
        "format",
        "debezium",
        "when_clause",
        "new.id > 1",
        "column_names",
        "{v}",
        "metadata",
        "{\"topic\": \"$topic.mine\"}");
    Received event = stream.sql("insert into t values (1, 'a'), (2, 'b')").event();
    assertThat(event.topic() + event.key() + event.get("after"))
        .isEqualTo(stream.name + ".mine{\"id\":2}{\"v\":\"b\"}");
    assertThatThrownBy(
            () ->
                stream.subscribe(
                    "t", "key", "x", "format", "debezium", "when_clause", "random() > 0"))
        .hasMessageContaining("always read from the log");
    stream
        .set("debezium", "snapshot.mode", "initial")
        .command("install")
        .failedWithOneLine("debezium.snapshot.mode");
  }
}
