package io.pgstream.local;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a subscription sends, which is the same under either capture and with or without a
 * superuser.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SubscriptionSuite {
  @AutoClose final TestStream stream;
  private final String capture;

  SubscriptionSuite(String capture, boolean superuser) {
    this.capture = capture;
    stream = (superuser ? new TestStream() : new TestStream().withoutSuperuser()).install().start();
  }

  @BeforeEach
  void createTable() {
    stream.sql(
        """
        delete from pgstream.subscriptions;
        drop table if exists orders, other cascade;
        create table orders (id int primary key, status text, total numeric, at timestamptz, doc jsonb);
        """);
    stream.events();
  }

  private void subscribe(String table, String... more) {
    stream.subscribe(
        table,
        Stream.concat(Stream.of("capture", capture), Stream.of(more)).toArray(String[]::new));
    assertThat(stream.texts("select capture from pgstream.subscription_status"))
        .containsOnly(capture);
  }

  /** Paths and expressions in turn. */
  static String extensions(String... pairs) {
    JsonBuffer out = new JsonBuffer().raw('[');
    for (int i = 0; i < pairs.length; i += 2) {
      out.next()
          .raw('{')
          .field("json_path")
          .string(pairs[i])
          .field("expression")
          .string(pairs[i + 1])
          .raw('}');
    }
    return out.raw(']').toString();
  }

  private static void assertEnvelope(Received event, String expected) {
    assertThat(event.json().compact())
        .isEqualTo(Json.parse(expected.replace("NOW", event.get("timestamp"))).compact());
    assertThat(Instant.ofEpochMilli(Long.parseLong(event.get("timestamp"))))
        .isBetween(Instant.now().minusSeconds(3600), Instant.now());
  }

  @Test
  void theReferencesExtensions() {
    subscribe(
        "orders",
        "key",
        "order-created",
        "operation",
        "INSERT",
        "column_names",
        "{id,total}",
        "payload_extensions",
        extensions("date", "new.at::date", "total_formatted", "'$' || new.total::text"));
    stream.sql(
        "set timezone = 'Asia/Tokyo'; insert into orders values (456, 'new', 99.99, '2024-12-12 23:30Z'); set timezone = 'UTC'");
    assertEnvelope(
        stream.event(),
        """
        {"tg_name": "order-created", "tg_op": "INSERT", "tg_table_name": "orders", "tg_table_schema": "public", "timestamp": NOW,
         "new": {"id": 456, "total": 99.99}, "old": null, "date": "2024-12-12", "total_formatted": "$99.99"}
        """);
  }

  @Test
  void aFilterSeesBothRows() {
    subscribe(
        "orders",
        "column_names",
        "{status}",
        "when_clause",
        "OLD.status is distinct from NEW.status -- a comment");
    stream.sql(
        "insert into orders values (1, 'a'); update orders set total = 1; update orders set status = 'b'; delete from orders; insert into orders values (2)");
    assertThat(stream.changes())
        .containsExactly(
            "INSERT null {'status':'a'}",
            "UPDATE {'status':'a'} {'status':'b'}",
            "DELETE {'status':'b'} null");
  }

  @Test
  void theAbsentRowIsNullAndTheTriggersVariablesAreSet() {
    subscribe(
        "orders",
        "payload_extensions",
        extensions(
            "v",
            "jsonb_build_array(to_jsonb(old) is null, new is null, tg_op, tg_table_schema, tg_table_name)"));
    stream.sql("insert into orders values (1); delete from orders");
    assertThat(stream.events())
        .extracting(event -> event.get("v"))
        .containsExactly(
            "[true,false,\"INSERT\",\"public\",\"orders\"]",
            "[false,true,\"DELETE\",\"public\",\"orders\"]");
  }

  @Test
  void extensionsOfAnyTypeMergeAtAnyDepth() {
    subscribe(
        "orders",
        "payload_extensions",
        extensions(
            "a.b.x",
            "new.total * 2",
            "a.b.y",
            "array[new.at]",
            "a.0",
            "new.doc -> 'k'",
            "nothing",
            "null",
            "it's",
            "'$$; \"text\" %s'",
            "built",
            "jsonb_build_object('at', new.at)"));
    stream.sql("insert into orders values (1, null, 1.50, '2024-12-12 10:30Z', '{\"k\": [true]}')");
    Received event = stream.event();
    assertThat(event.get("a"))
        .isEqualTo("{\"0\":[true],\"b\":{\"x\":3.00,\"y\":[\"2024-12-12T10:30:00Z\"]}}");
    assertThat(event.json().fields())
        .containsEntry("nothing", Json.Null.VALUE)
        .containsEntry("it's", new Json.Str("$$; \"text\" %s"));
    assertThat(event.get("built.at")).isEqualTo("2024-12-12T10:30:00+00:00");
  }

  @Test
  void computedRoutingMergesWithTheFixed() {
    subscribe(
        "orders",
        "metadata",
        "{\"headers\": {\"fixed\": \"f\"}}",
        "metadata_extensions",
        extensions(
            "topic",
            "'$topic.' || new.status",
            "key",
            "case when new.id > 1 then jsonb_build_object('k', new.id) end",
            "headers.total",
            "new.total",
            "headers.at",
            "new.at"));
    stream.sql(
        "insert into orders values (1, 'a', 1.0, '2024-12-12 10:30Z'), (2, 'b', null, null), (3, null, null, null)");
    List<Received> events = stream.events();
    assertThat(events)
        .extracting(Received::topic, Received::key)
        .containsExactlyInAnyOrder(
            tuple(stream.name + ".a", "{\"id\":1}"),
            tuple(stream.name + ".b", "{\"k\":2}"),
            tuple(stream.topic, "{\"k\":3}"));
    assertThat(events)
        .filteredOn(event -> event.topic().endsWith(".a"))
        .singleElement()
        .satisfies(
            event ->
                assertThat(event.headers())
                    .hasSize(4)
                    .containsEntry("fixed", "f")
                    .containsEntry("total", "1.0")
                    .containsEntry("at", "2024-12-12T10:30:00Z"));
  }

  @Test
  void theKeyIsThePrimaryKeyInItsOrder() {
    stream.sql("create table other (a int[], at timestamptz, zz text, primary key (zz, at, a))");
    subscribe("other", "column_names", "{}");
    stream.sql("insert into other values ('{1,2}', '2024-12-12 10:30Z', 'x \"y\" +00:00')");
    Received event = stream.event();
    assertThat(event.key())
        .isEqualTo("{\"zz\":\"x \\\"y\\\" +00:00\",\"at\":\"2024-12-12T10:30:00Z\",\"a\":[1,2]}");
    assertThat(event.get("new")).isEqualTo("{}");
  }

  @Test
  void anExpressionThatRaisesMakesADeadLetterAndTheWriteSucceeds() {
    subscribe(
        "orders",
        "when_clause",
        "1 / new.id >= 0",
        "payload_extensions",
        extensions("a.b", "1 / (new.id - 1)"),
        "metadata_extensions",
        extensions("key", "1 / (new.id - 2)"));
    stream.sql("insert into orders select generate_series(0, 3)");
    assertThat(stream.text("select count(*) from orders")).isEqualTo("4");
    List<Received> events = stream.events();
    assertThat(events)
        .filteredOn(event -> event.topic().equals(stream.topic))
        .extracting(event -> event.get("new.id"))
        .containsExactly("3");
    assertThat(events)
        .filteredOn(event -> event.topic().endsWith(".dead-letters"))
        .extracting(
            letter ->
                String.join(
                    " | ",
                    letter.get("subscription"),
                    letter.get("table"),
                    letter.get("payload.new.id"),
                    letter.get("reason")))
        .containsExactly(
            "orders | public.orders | 0 | when_clause: division by zero",
            "orders | public.orders | 1 | payload_extensions \"a.b\": division by zero",
            "orders | public.orders | 2 | metadata_extensions \"key\": division by zero");
  }

  @Test
  void overFiftyColumnsWork() {
    stream.sql(
        IntStream.range(0, 120)
            .mapToObj(i -> "c" + i + " int default " + i)
            .collect(joining(", ", "create table other (", ")")));
    subscribe(
        "other",
        "column_names",
        IntStream.range(0, 110).mapToObj(i -> "c" + i).collect(joining(",", "{", "}")));
    stream.sql("insert into other default values");
    assertThat(stream.event().json().get("new").fields())
        .hasSize(110)
        .containsEntry("c109", Json.parse("109"));
  }

  @Test
  void aTablesSubscriptionsEachGetTheChange() {
    subscribe("orders", "key", "b", "operation", "INSERT");
    subscribe("orders", "key", "a", "when_clause", "new.id = 2");
    stream.sql("insert into orders values (1), (2)");
    assertThat(stream.events())
        .extracting(event -> event.get("tg_name") + event.get("new.id"))
        .containsExactly("b1", "a2", "b2");
  }

  @Test
  void aMovedSubscriptionLeavesItsOldTable() {
    stream.sql("create table other (n int)");
    subscribe("orders");
    stream.sql(
        "update pgstream.subscriptions set table_name = 'other'; insert into orders values (1); insert into other values (2)");
    assertThat(stream.changes()).containsExactly("INSERT null {'n':2}");
    assertThat(stream.texts("select tgname from pg_trigger where tgrelid = 'orders'::regclass"))
        .isEmpty();
  }

  @Test
  void partitionsCarryTheParentsName() {
    stream.sql(
        "create table other (id int primary key, v int) partition by list (id); create table other1 (v int, id int not null); alter table other attach partition other1 default");
    subscribe("other", "when_clause", "new.v = 7 and tg_table_name = 'other'");
    stream.sql("insert into other1 values (7, 1), (1, 7)");
    Received event = stream.event();
    assertThat(event.get("tg_table_name") + event.key()).isEqualTo("other{\"id\":1}");
  }

  @Test
  void aColumnAddedLaterIsSentAtOnce() {
    subscribe("orders");
    stream.sql(
        "alter table orders add later timestamptz, drop doc; insert into orders (id, later) values (1, '2024-12-12 10:30Z')");
    assertThat(stream.event().json().get("new").fields())
        .containsEntry("later", new Json.Str("2024-12-12T10:30:00Z"))
        .doesNotContainKey("doc");
  }

  @ParameterizedTest
  @ValueSource(strings = {"drop status", "rename status to state"})
  void writesGoOnWhenASubscribedColumnGoesAndTheStatusSaysSo(String ddl) {
    subscribe("orders", "key", "listed", "column_names", "{id,status}");
    subscribe("orders", "key", "filtered", "when_clause", "new.status = 'a'");
    boolean isDropped = ddl.startsWith("drop");
    stream.sql("alter table orders " + ddl + "; insert into orders (id) values (1)");
    assertThat(stream.events())
        .extracting(Received::topic, event -> event.get("new"))
        .containsExactlyInAnyOrder(
            tuple(stream.topic, isDropped ? "{\"id\":1}" : "{\"id\":1,\"state\":null}"),
            tuple(stream.topic + ".dead-letters", "null"));
    Wait.until(
        "the status",
        () ->
            stream
                .texts(
                    "select key from pgstream.subscription_status where problem like '%\"status\"%' order by 1")
                .equals(isDropped ? List.of("filtered", "listed") : List.of("filtered")));
  }

  @Test
  void aFilterFollowsItsColumnToAnotherType() {
    subscribe("orders", "when_clause", "new.id > 1");
    stream.sql(
        "alter table orders alter id type bigint; select pgstream.follow_ddl(null); insert into orders values (1), (5000000000)");
    assertThat(stream.event().key()).isEqualTo("{\"id\":5000000000}");
  }

  @Test
  void anApplicationsOwnTriggerDoesNotReorderEvents() {
    stream.sql(
        "create or replace function fill() returns trigger language plpgsql as 'begin update orders set status = ''set''; return null; end'");
    stream.sql("create trigger a after insert on orders for each row execute function fill()");
    subscribe("orders", "column_names", "{status}");
    assertThat(stream.sql("insert into orders values (1)").changes())
        .containsExactly("INSERT null {'status':null}", "UPDATE {'status':null} {'status':'set'}");
  }

  @Test
  void aCompositeKeyHasTheSameBytes() {
    stream.sql("create type pair as (zz int, a text); create table other (k pair primary key)");
    subscribe("other");
    assertThat(stream.sql("insert into other values ((1, 'x'))").event().key())
        .isEqualTo("{\"k\":{\"a\":\"x\",\"zz\":1}}");
  }

  @Test
  void aTruncateHasNoRowsAndIsNotPartOfAll() {
    subscribe("orders", "key", "all");
    subscribe(
        "orders",
        "key",
        "emptied",
        "operation",
        "TRUNCATE",
        "payload_extensions",
        extensions("no_row", "new.id is null"));
    Received event = stream.sql("truncate orders").event();
    assertThat(
            String.join(
                " ", event.get("tg_name"), event.change(), event.key(), event.get("no_row")))
        .isEqualTo("emptied TRUNCATE null null null true");
  }

  @Test
  void aRolledBackWriteSendsNothing() {
    subscribe("orders");
    stream.sql(
        "begin; insert into orders values (1); savepoint s; insert into orders values (2); rollback to s; commit");
    assertThat(stream.event().key()).isEqualTo("{\"id\":1}");
  }
}
