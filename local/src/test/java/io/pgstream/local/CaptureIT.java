package io.pgstream.local;

import static io.pgstream.local.SubscriptionSuite.extensions;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Needs;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.Workload;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which capture a subscription gets, what only a trigger can do, and switching between the two. */
class CaptureIT {
  @AutoClose static final TestStream STREAM = TestStream.running();

  @BeforeEach
  void createTable() {
    STREAM.sql(
        "reset all; delete from pgstream.subscriptions; drop publication if exists theirs; drop schema public cascade; create schema public");
    STREAM.sql("set timezone = 'UTC'; create table t (id int primary key, v text)");
  }

  private static String status() {
    return STREAM.text("select capture || ': ' || reason from pgstream.subscription_status");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          lower(new.v) like 'a%' and new.id + 1 > old.id | wal: the log has all
          new.id in (select id from t where v = old.v)   | trigger: when_clause has a subquery
          current_user = 'x'                             | trigger: when_clause reads the session's state
          current_setting('a.b', true) = 'x'             | trigger: when_clause uses the function current_setting(text,boolean)
          new.v ~ 'a+'                                   | trigger: when_clause uses the operator ~ on text
          new.v::date > '2024-01-01'                     | trigger: when_clause casts text to date
          """)
  void autoChoosesAndSaysWhy(String filter, String status) {
    STREAM.subscribe("t", "when_clause", filter);
    assertThat(status()).startsWith(status);
    assertThat(STREAM.is("select count(*) > 0 from pg_trigger where tgrelid = 't'::regclass"))
        .isEqualTo(status.startsWith("trigger"));
    assertThat(STREAM.sql("insert into t values (1, '2020-01-01')").events()).isEmpty();
  }

  @Test
  void letterCaseFollowsTheCollation() {
    List<String> unicode =
        STREAM.texts(
            "select oid::regcollation from pg_collation where collname ilike 'c.utf%8' or collname = 'pg_c_utf8'");
    Needs.tool("a collation with Unicode's letters", !unicode.isEmpty());
    String sql = "upper(new.v collate %1$s) || lower(new.v collate %1$s)".formatted(unicode.get(0));
    STREAM
        .subscribe("t", "capture", "wal", "payload_extensions", extensions("x", sql))
        .sql("insert into t values (1, 'größeİıΣς𐐨ǅ')");
    assertThat(STREAM.event().get("x")).isEqualTo(STREAM.text("select " + sql + " from t new"));
  }

  @Test
  void theReferencesContextComesFromTheWritersSession() {
    STREAM.subscribe(
        "t",
        "key",
        "user-action",
        "column_names",
        "{id}",
        "payload_extensions",
        extensions(
            "context.user_id",
            "current_setting('app.user_id', true)",
            "context.role",
            "current_user"));
    String role = STREAM.name + "_admin";
    STREAM.sql(
        "create role "
            + role
            + "; grant usage on schema public to "
            + role
            + "; grant insert on t to "
            + role);
    STREAM.sql(
        "begin; set local role "
            + role
            + "; set local app.user_id = 'abc-123'; insert into t values (123); commit");
    Received event = STREAM.event();
    assertThat(event.get("tg_name") + event.get("new") + event.get("context"))
        .isEqualTo("user-action{\"id\":123}{\"role\":\"" + role + "\",\"user_id\":\"abc-123\"}");
  }

  @Test
  void namesResolveByTheAuthorsSearchPath() {
    STREAM.sql("create schema mine; create table mine.names as select 1 id, 'one' as name");
    STREAM.sql(
        "create function mine.loud(r t) returns text language plpgsql as 'begin return (select upper(name) from names where id = r.id); end'");
    STREAM
        .sql("set search_path = mine, public")
        .subscribe(
            "t",
            "payload_extensions",
            extensions(
                "a", "loud(new)", "b", "(select name || tg_op from names where id = new.id)"));
    STREAM.sql(
        "reset search_path; create temp table names (id int, name text); insert into t values (1); drop schema mine cascade");
    Received event = STREAM.event();
    assertThat(event.get("a") + " " + event.get("b")).isEqualTo("ONE oneINSERT");
  }

  @Test
  void aTriggerLeavesTheSessionAsItWasAndTakesNoSubtransactionIds() {
    STREAM.subscribe("t", "capture", "trigger", "when_clause", "new.id > 0");
    String settings = "select string_agg(name || setting, ',' order by name) from pg_settings";
    STREAM.sql(
        "begin; set local timezone = 'Asia/Tokyo'; set local search_path = public; set local extra_float_digits = 0");
    String before = STREAM.text(settings);
    STREAM.sql("insert into t select generate_series(1, 100)");
    assertThat(STREAM.text(settings)).isEqualTo(before);
    assertThat(
            STREAM.text(
                "select count(*) from pgstream.events where xmin = pg_current_xact_id()::xid"))
        .isEqualTo("100");
    assertThat(STREAM.sql("commit").events()).hasSize(100);
  }

  @Test
  void aGeneratedColumnIsPresent() {
    STREAM
        .sql("alter table t add twice int generated always as (id * 2) stored")
        .subscribe("t", "column_names", "{twice}");
    assertThat(status())
        .startsWith(
            STREAM.postgresVersion() < 18 ? "trigger: column \"twice\" is generated" : "wal");
    assertThat(STREAM.sql("insert into t values (2); update t set id = 3").changes())
        .containsExactly("INSERT null {'twice':4}", "UPDATE {'twice':4} {'twice':6}");
  }

  @Test
  void aVirtualColumnAddedLaterSwitchesToATrigger() {
    Needs.postgres(18, STREAM);
    STREAM
        .subscribe("t")
        .sql(
            "insert into t values (1); alter table t drop v, add twice int generated always as (id * 2); update t set id = 2");
    assertThat(STREAM.changes())
        .containsExactly(
            "INSERT null {'v':null,'id':1}", "UPDATE {'id':1,'twice':2} {'id':2,'twice':4}");
  }

  @Test
  void anotherPublicationsColumnListNeverMakesWritesFail() {
    Needs.postgres(15, STREAM);
    STREAM.subscribe("t", "column_names", "{v}").sql("insert into t values (1, 'a')");
    STREAM.sql("create publication theirs for table t (id)").sql("update t set v = 'b'");
    assertThat(status()).startsWith("trigger: publication \"theirs\" has a column list");
    STREAM.sql("drop publication theirs").sql("update t set v = 'c'");
    assertThat(status()).startsWith("wal");
    assertThat(STREAM.changes())
        .containsExactly(
            "INSERT null {'v':'a'}", "UPDATE {'v':'a'} {'v':'b'}", "UPDATE {'v':'b'} {'v':'c'}");
  }

  @Test
  void anotherPublicationsRowFilterKeepsTheFullIdentity() {
    Needs.postgres(15, STREAM);
    STREAM
        .subscribe("t")
        .sql(
            "create publication theirs for table t where (v = 'a'); delete from pgstream.subscriptions");
    assertThat(STREAM.sql("insert into t values (1); update t set v = 'b'").text("select v from t"))
        .isEqualTo("b");
  }

  @Test
  @Tag(Servers.DEPLOYMENT)
  void twoRowsThatJsonbCannotHoldTogetherDoNotFailTheWrite() throws Exception {
    try (TestStream own = TestStream.installed()) {
      own.sql(
              "create table big (id int primary key, v text); insert into big values (1, repeat('x', 136000000))")
          .subscribe("big", "capture", "trigger")
          .sql("update big set id = 1");
      assertThat(own.text("select row_key::text || failure from pgstream.events"))
          .startsWith("{\"id\" : 1}it cannot be stored");
    }
  }

  @Test
  void anExpressionBreaksAndMendsWithWhatItsSubqueryReads() {
    STREAM
        .sql("create view vips as select 1 id")
        .subscribe("t", "when_clause", "new.id in (select id from vips)")
        .sql("drop view vips");
    assertThat(status()).startsWith("trigger").contains("dead-letter", "vips");
    assertThat(
            STREAM
                .sql("create view vips as select 2 id; insert into t values (1), (2)")
                .event()
                .key())
        .isEqualTo("{\"id\":2}");
    assertThat(status()).doesNotContain("dead-letter");
  }

  @Test
  void triggersThatAreDisabledOrDroppedComeBack() {
    STREAM
        .subscribe("t", "capture", "trigger")
        .sql("alter table t disable trigger user; insert into t values (1)");
    STREAM.sql(
        "drop trigger "
            + STREAM.text(
                "select quote_ident(tgname) from pg_trigger where tgrelid = 't'::regclass")
            + " on t; insert into t values (2)");
    assertThat(STREAM.events()).hasSize(2);
  }

  @Test
  void anUnloggedTableTakesATrigger() {
    STREAM.sql("create unlogged table u (id int)").subscribe("u").sql("insert into u values (1)");
    assertThat(STREAM.changes()).containsExactly("INSERT null {'id':1}");
  }

  @Test
  void switchingUnderLoadNeitherLosesNorDoubles() throws Exception {
    Workload load = STREAM.closes(new Workload(STREAM, 2));
    for (String change :
        List.of(
            "trigger",
            "wal",
            "trigger",
            "auto",
            "add g int generated always as (1) stored",
            "drop g")) {
      long rows = load.rowsWritten();
      Wait.until("more writes", () -> load.rowsWritten() > rows + 20);
      STREAM.sql(
          change.contains(" ")
              ? "alter table load " + change
              : "update pgstream.subscriptions set capture = '" + change + "'");
    }
    load.close();
    load.verify(STREAM.events());
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void twoStreamsOnOneTableEachGetTheirOwn(String capture) throws Exception {
    try (TestStream second = STREAM.sibling().install().start()) {
      STREAM.subscribe("t", "key", "first", "capture", capture);
      second.subscribe("t", "key", "second", "capture", capture).sql("insert into t values (1)");
      assertThat(STREAM.event().get("tg_name") + second.event().get("tg_name"))
          .isEqualTo("firstsecond");
      second.sql("delete from pgstream.subscriptions where key = 'second'; update t set v = 'a'");
      assertThat(STREAM.event().get("old.id")).isEqualTo("1");
      assertThat(second.events()).isEmpty();
    }
  }

  @Test
  void addingAnEnumLabelDoesNotWaitForWritersAndAppliesAtOnce() {
    STREAM
        .sql("create type mood as enum ('a', 'z'); alter table t add m mood")
        .subscribe("t", "capture", "wal", "when_clause", "new.m < 'z'");
    try (Database writer = STREAM.connect()) {
      writer.script("begin; insert into t (id) values (0)");
      STREAM.sql("alter type mood add value 'zz' before 'z'");
    }
    assertThat(STREAM.sql("insert into t (id, m) values (1, 'zz'), (2, 'z')").event().get("new.m"))
        .isEqualTo("zz");
  }

  @Test
  void aTableCanBeSwappedForItsSubscribedTwin() {
    STREAM.sql("create table twin (n int)").subscribe("t").subscribe("twin", "key", "t");
    STREAM.sql("drop table t; alter table twin rename to t; insert into t values (1)");
    assertThat(STREAM.changes()).containsExactly("INSERT null {'n':1}");
    assertThat(STREAM.texts("select capture from pgstream.subscription_status"))
        .containsExactly("wal");
  }

  @Test
  void subscribingTwoTablesNeverMakesAWriterADeadlocksVictim() {
    STREAM.sql("create table u (id int)");
    Database writer = STREAM.connect();
    writer.script("begin; insert into u values (1)");
    CompletableFuture<?> subscribing =
        CompletableFuture.runAsync(
            () ->
                STREAM.sql(
                    "insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name) select n, $stream, 'ALL', 'public', n from unnest('{t,u}'::text[]) n"));
    Wait.until(
        "the subscription to wait",
        () -> writer.is("select not granted from pg_locks where relation = 'u'::regclass"));
    writer.script("insert into t values (1); commit");
    subscribing.join();
    assertThat(STREAM.events()).isEmpty();
  }

  @Test
  void manySubscriptionsOverManyTables() {
    STREAM.sql(
        IntStream.range(0, 50)
            .mapToObj(i -> "create table t" + i + " (id int primary key)")
            .collect(joining(";")));
    STREAM.sql(
        """
        select pgstream.set_subscriptions($stream, jsonb_agg(jsonb_build_object(
          'key', 'k' || k, 'table_name', 't' || n, 'operation', 'INSERT', 'when_clause', 'new.id % 5 = ' || k)))
        from generate_series(0, 49) n, generate_series(0, 4) k
        """);
    STREAM.sql(
        IntStream.range(0, 50)
            .mapToObj(i -> "insert into t" + i + " values (" + i + ")")
            .collect(joining(";")));
    assertThat(STREAM.events())
        .extracting(event -> event.get("tg_table_name") + event.get("tg_name"))
        .isEqualTo(IntStream.range(0, 50).mapToObj(i -> "t" + i + "k" + i % 5).toList());
    assertThat(
            STREAM.texts(
                "select distinct jsonb_array_length(definition -> 'subscriptions') from pgstream.definitions"))
        .as("a change meets only its own table's subscriptions")
        .containsExactly("5");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      json     | '"\\u0000"'
      geometry | 'CIRCULARSTRING(0 0, 1 1, 2 0)'
      """)
  void aRowWithNoJsonFormIsADeadLetterThatIdentifiesIt(String type, String value) {
    if (type.equals("geometry")) {
      Needs.tool(
          "PostGIS",
          STREAM.is("select count(*) > 0 from pg_available_extensions where name = 'postgis'"));
      STREAM.sql("create extension postgis");
    }
    STREAM
        .sql("alter table t add odd " + type)
        .subscribe("t", "capture", "trigger")
        .sql("insert into t values (7, 'a', " + value + "); delete from t");
    assertThat(STREAM.events())
        .allMatch(letter -> letter.get("reason").contains("no jsonb form"))
        .extracting(
            letter ->
                String.join(
                    " ",
                    letter.get("key"),
                    letter.get("payload.tg_op"),
                    letter.get("payload.new.v"),
                    letter.get("payload.old.v")))
        .containsExactly("{\"id\":7} INSERT a null", "{\"id\":7} DELETE null a");
  }
}
