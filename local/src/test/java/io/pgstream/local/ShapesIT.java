package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The format row, a computed value, masks and a table's own replica identity, under both captures.
 */
class ShapesIT {
  @AutoClose static final TestStream STREAM = TestStream.running();

  @BeforeEach
  void clear() {
    STREAM
        .sql("delete from pgstream.subscriptions; drop schema public cascade; create schema public")
        .events();
  }

  /** Each as its topic's last word, its key and its value. */
  private static List<String> records() {
    return STREAM.events().stream()
        .map(
            event ->
                (event.topic().substring(STREAM.name.length() + 1)
                        + " "
                        + event.key()
                        + " "
                        + (event.value() == null ? null : event.json().compact()))
                    .replace("\"", ""))
        .toList();
  }

  private static List<Received> backfilled() {
    STREAM.sql("select pgstream.backfill('t')");
    Wait.until(
        "the backfill", () -> STREAM.is("select bool_and(state = 'done') from pgstream.backfills"));
    return STREAM.events();
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void rowsComeWithATombstoneWhereverTheyNoLongerAre(String capture) {
    STREAM
        .sql("create table t (id int primary key, v int, home text)")
        .subscribe(
            "t",
            "format",
            "row",
            "mirror",
            "false",
            "capture",
            capture,
            "when_clause",
            "new.v > 0",
            "column_names",
            "{id,v}",
            "payload_extensions",
            "[{\"json_path\": \"x.twice\", \"expression\": \"new.v * 2\"}]",
            "metadata_extensions",
            "[{\"json_path\": \"topic\", \"expression\": \"'$topic.' || new.home\"}]");
    STREAM.sql(
        """
        insert into t values (1, 1, 'a'), (9, 0, 'a'); update t set v = 2 where id = 1; update t set id = 2 where id = 1;
        update t set v = 0; update t set v = 3 where id = 2; update t set home = 'b'""");
    assertThat(records().stream().sorted(Comparator.comparing(record -> record.charAt(0))))
        .containsExactly(
            "a {id:1} {v:1,x:{twice:2},id:1}",
            "a {id:1} {v:2,x:{twice:4},id:1}",
            "a {id:1} null",
            "a {id:2} {v:2,x:{twice:4},id:2}",
            "a {id:2} null",
            "a {id:2} {v:3,x:{twice:6},id:2}",
            "a {id:2} null",
            "b {id:2} {v:3,x:{twice:6},id:2}");
    assertThat(backfilled()).extracting(event -> event.get("x.twice")).containsExactly("6");
    STREAM.sql("delete from t");
    assertThat(records()).containsExactly("b {id:2} null");
    assertThat(STREAM.sql("truncate t").event().get("reason")).contains("truncated");
    assertThat(
            STREAM
                .sql(
                    "alter table t drop constraint t_pkey; insert into t values (1, 1, 'a'); delete from t")
                .events())
        .extracting(event -> event.get("reason"))
        .containsExactlyInAnyOrder("null", "the row has no key, so no tombstone can remove it");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void anOutboxOfOnesOwnIsOneSubscriptionAndLeavesTheTableAlone(String capture) {
    STREAM
        .sql("create table t (kind text, about text, payload jsonb)")
        .subscribe(
            "t",
            "operation",
            "INSERT",
            "capture",
            capture,
            "payload_expression",
            "new.payload",
            "metadata_extensions",
            "[{\"json_path\": \"topic\", \"expression\": \"'$topic.' || new.kind\"}, {\"json_path\": \"key\", \"expression\": \"new.about\"}]");
    STREAM.sql(
        "insert into t values ('k', '7', '{\"a\": 1.50}'), ('k', '7', '\"text\"'), ('k', '7', null); update t set kind = 'k'");
    List<String> sent = List.of("{\"a\":1.50}", "\"text\"", "null");
    assertThat(STREAM.events())
        .allMatch(event -> event.key().equals("7") && event.topic().endsWith(".k"))
        .extracting(Received::value)
        .isEqualTo(sent);
    assertThat(backfilled()).extracting(Received::value).isEqualTo(sent);
    assertThat(
            STREAM
                .sql("delete from t")
                .text("select relreplident from pg_class where relname = 't'"))
        .isEqualTo("d");
    STREAM.sql(
        "insert into t values ('k', '7', '1'); update pgstream.subscriptions set operation = 'ALL'; delete from t");
    assertThat(STREAM.events()).extracting(Received::value).containsExactlyInAnyOrder("1", "null");
  }

  @ParameterizedTest
  @CsvSource({"wal, pgstream, new", "trigger, pgstream, new", "wal, debezium, after"})
  void masksAreWhatPostgresComputes(String capture, String format, String field) {
    STREAM
        .sql(
            "create table t (email text primary key, card varchar(30), note text, pin int, empty text)")
        .subscribe(
            "t",
            "capture",
            capture,
            "format",
            format,
            "exclude_columns",
            "{pin}",
            "when_clause",
            "new.pin = 1",
            "column_masks",
            "{\"email\": {\"hash\": \"sält\"}, \"card\": {\"stars\": 3}, \"note\": {\"truncate\": 2}, \"empty\": {\"stars\": 1}}");
    STREAM.sql(
        "alter table t add later int; insert into t values ('ö@a', '4111', '😀é!', 1, null, 5)");
    Json expected =
        Json.parse(
            STREAM.text(
                "select jsonb_build_object('email', encode(sha256(convert_to('sält' || email, 'UTF8')), 'hex'), 'card', '***', 'note', left(note, 2), 'empty', null, 'later', 5) from t"));
    for (Received event : List.of(STREAM.event(), backfilled().get(0))) {
      assertThat(event.json().get(field)).isEqualTo(expected);
      assertThat(Json.parse(event.key()).get("email")).isEqualTo(expected.get("email"));
    }
  }

  @Test
  void withItsOwnIdentityAnEventHasWhatTheLogHasAndNoUpdateBreaks() {
    STREAM
        .sql(
            "create table t (id int primary key, n int not null, big text); alter table t alter big set storage external; insert into t values (1, 1, repeat('x', 9000))")
        .subscribe("t", "replica_identity", "keep", "when_clause", "coalesce(new.id, old.id) > 0")
        .subscribe("t", "key", "debezium", "replica_identity", "keep", "format", "debezium")
        .subscribe(
            "t",
            "key",
            "slim",
            "replica_identity",
            "keep",
            "format",
            "row",
            "exclude_columns",
            "{big}",
            "when_clause",
            "new.n < 3",
            "metadata",
            "{\"topic\": \"$topic.slim\"}")
        .subscribe(
            "t",
            "key",
            "wide",
            "replica_identity",
            "keep",
            "format",
            "row",
            "metadata",
            "{\"topic\": \"$topic.wide\"}");
    assertThat(STREAM.texts("select capture from pgstream.subscription_status order by key"))
        .containsExactly("wal", "wal", "wal", "trigger");
    Map<String, List<Received>> byTopic =
        STREAM
            .sql("update t set n = 2; update t set id = 2; update t set n = 3; delete from t")
            .events()
            .stream()
            .collect(
                Collectors.groupingBy(event -> event.topic().substring(STREAM.name.length() + 1)));
    assertThat(byTopic.get("events"))
        .extracting(Received::change)
        .containsExactly(
            "UPDATE null {'n':2,'id':1}",
            "UPDATE {'id':1} {'n':2,'id':2}",
            "UPDATE null {'n':3,'id':2}",
            "DELETE {'id':2} null");
    assertThat(byTopic.get("slim"))
        .extracting(Received::value)
        .containsExactly("{\"id\":1,\"n\":2}", null, "{\"id\":2,\"n\":2}", null, null);
    assertThat(byTopic.get("wide").get(0).get("big")).hasSize(9000);
    assertThat(byTopic.get("public.t").get(0).get("after.big"))
        .isEqualTo("__debezium_unavailable_value");
    STREAM.sql(
        "alter table t drop constraint t_pkey; insert into t values (1, 1); update t set n = 2");
    assertThat(STREAM.events()).filteredOn(event -> event.topic().equals(STREAM.topic)).hasSize(2);
    assertThat(STREAM.text("select relreplident from pg_class where relname = 't'")).isEqualTo("d");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      exclude_columns  | {pasword}                  | format             | row           | Did you mean "password"?
      column_masks     | {"id": {"stars": 1}}       | format             | row           | is not text
      column_masks     | {"password": {"hash": 1}}  | format             | row           | must be one of
      exclude_columns  | {password}                 | payload_expression | to_jsonb(new) | takes a whole row
      when_clause      | old.id = 1                 | format             | row           | may use only new
      operation        | TRUNCATE                   | format             | row           | cannot express
      format           | debezium                   | payload_expression | new.id        | the whole value
      payload_extensions | [{"json_path": "id", "expression": "1"}] | format | row      | collides with the column
      replica_identity | keep                       | capture            | wal           | has no replica identity
      """)
  void whatCannotWorkIsRefused(
      String column, String value, String other, String otherValue, String reason) {
    STREAM.sql("create table t (id int, password text)");
    assertThatThrownBy(() -> STREAM.subscribe("t", column, value, other, otherValue))
        .hasMessageContaining(reason);
  }
}
