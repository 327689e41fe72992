package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Rows arrive as they were written, whatever happens to their table. */
class RowsIT {
  @AutoClose static final TestStream STREAM = TestStream.running();

  @BeforeEach
  void clear() {
    STREAM.sql(
        "delete from pgstream.subscriptions; drop schema public cascade; create schema public");
  }

  @Test
  void specialValuesAreWhatToJsonbGives() {
    STREAM
        .sql(
            "create type pair as (a int, b text); create table t (n numeric, m int[], p pair, d date, i interval)")
        .subscribe("t");
    STREAM.sql(
        "insert into t values ('NaN', '{{1,2},{3,null}}', (1, 'x,y'), 'infinity', '1 mon -2 days')");
    assertThat(STREAM.event().json().get("new"))
        .isEqualTo(Json.parse(STREAM.text("select to_jsonb(t) from t")));
  }

  @Test
  void namesStayAsTheyAre() {
    STREAM
        .sql("create table \"Maß; \"\"%s'\" (größe int primary key, \"a\"\"b\" int)")
        .subscribe("Maß; \"%s'");
    STREAM.sql("insert into \"Maß; \"\"%s'\" values (1, 2)");
    Received event = STREAM.event();
    assertThat(event.value()).contains("{\"größe\":1,\"a\\\"b\":2}");
    assertThat(event.get("tg_table_name")).isEqualTo("Maß; \"%s'");
    assertThat(event.key()).isEqualTo("{\"größe\":1}");
  }

  @Test
  void anUntouchedToastedColumnHasItsValue() {
    STREAM.sql(
        "create table t (id int primary key, big text); alter table t alter big set storage external");
    STREAM
        .sql("insert into t values (1, repeat('0123456789', 20000))")
        .subscribe("t")
        .sql("update t set id = 2");
    Received event = STREAM.event();
    assertThat(event.get("new.big"))
        .isEqualTo(event.get("old.big"))
        .isEqualTo("0123456789".repeat(20000));
  }

  @Test
  void subscribingSetsTheIdentityAndUnsubscribingRestoresIt() {
    STREAM
        .sql("create table t (id int primary key, v int); insert into t values (1, 1)")
        .subscribe("t")
        .sql("update t set v = 2");
    assertThat(STREAM.changes()).containsExactly("UPDATE {'v':1,'id':1} {'v':2,'id':1}");
    STREAM.sql("delete from pgstream.subscriptions");
    assertThat(STREAM.text("select relreplident from pg_class where relname = 't'")).isEqualTo("d");
    assertThat(
            STREAM.texts("select tablename from pg_publication_tables where schemaname = 'public'"))
        .isEmpty();
  }

  @Test
  void anIdentityResetByHandIsSetAgain() {
    STREAM.sql("create table t (v int); insert into t values (1)").subscribe("t");
    STREAM.sql("alter table t replica identity default; update t set v = 2");
    assertThat(STREAM.changes()).containsExactly("UPDATE {'v':1} {'v':2}");
  }

  @Test
  void aTableWithNoPrimaryKeyStaysWritable() {
    STREAM
        .sql("create table t (v int); insert into t values (1)")
        .subscribe("t", "operation", "INSERT");
    STREAM.sql("update t set v = 2; delete from t; insert into t values (3)");
    Received event = STREAM.event();
    assertThat(event.change()).isEqualTo("INSERT null {'v':3}");
    assertThat(event.key()).isNull();
    assertThat(
            STREAM.text(
                "select relreplident::text || capture from pg_class, pgstream.subscription_status where relname = 't'"))
        .isEqualTo("dwal");
  }

  @Test
  void aChangedPrimaryKeyIsOneUpdate() {
    STREAM
        .sql("create table t (id int primary key); insert into t values (1)")
        .subscribe("t")
        .sql("update t set id = 2");
    Received event = STREAM.event();
    assertThat(event.change()).isEqualTo("UPDATE {'id':1} {'id':2}");
    assertThat(event.key()).isEqualTo("{\"id\":2}");
  }

  @Test
  void changesThatWaitedInTheLogArriveAsTheyWereWritten() {
    STREAM.stop();
    STREAM
        .sql("create type pair as (a int); create table t (id int primary key, n int, p pair)")
        .subscribe("t");
    STREAM.sql("insert into t values (1, null, row(1))");
    STREAM.sql("delete from t; alter table t alter n set default 0, alter n set not null");
    STREAM.sql(
        "alter table t rename to u; alter table u rename id to nr; alter type pair add attribute b text");
    STREAM.sql("insert into u values (2, 5, (2, 'b'))");
    STREAM.sql("drop table u; drop type pair").start();
    assertThat(STREAM.events())
        .extracting(event -> event.get("tg_table_name"), Received::key, Received::change)
        .containsExactly(
            tuple("t", "{\"id\":1}", "INSERT null {'n':null,'p':{'a':1},'id':1}"),
            tuple("t", "{\"id\":1}", "DELETE {'n':null,'p':{'a':1},'id':1} null"),
            tuple("u", "{\"nr\":2}", "INSERT null {'n':5,'p':{'a':2,'b':'b'},'nr':2}"));
    assertThat(STREAM.text("select reason from pgstream.subscription_status")).contains("dropped");
  }

  @Test
  void subscribingWaitsForAnOpenWriterSoThatNoneOfItsTransactionIsSent() {
    STREAM.sql("create table t (id int primary key); alter table t replica identity full");
    Database writer = STREAM.connect();
    writer.script("begin; insert into t values (1)");
    CompletableFuture<?> subscribing = CompletableFuture.runAsync(() -> STREAM.subscribe("t"));
    Database watcher = STREAM.connect();
    Wait.until(
        "the subscription to wait",
        () ->
            subscribing.isDone()
                || watcher.is("select not granted from pg_locks where relation = 't'::regclass"));
    writer.script("insert into t values (2); commit");
    subscribing.join();
    STREAM.sql("insert into t values (3)");
    assertThat(STREAM.changes()).containsExactly("INSERT null {'id':3}");
  }

  @Test
  void subscribingGivesUpOnAWriterThatStaysOpen() {
    STREAM.sql("create table t (id int primary key)");
    try (Database writer = STREAM.connect()) {
      writer.script("begin; insert into t values (1)");
      STREAM.sql("set lock_timeout = '300ms'");
      assertThatThrownBy(() -> STREAM.subscribe("t"))
          .hasMessageContaining("could not lock public.t");
      STREAM.sql("reset lock_timeout");
    }
  }

  @Test
  void partitionsOfAnyAgeCarryTheParentsNameAndAFullOldRow() {
    STREAM
        .sql(
            "create table t (k int, v int) partition by list (k); create table t1 partition of t for values in (1)")
        .subscribe("t");
    STREAM.sql(
        "create table t2 partition of t for values in (2, 4) partition by list (k); create table t22 partition of t2 for values in (2)");
    STREAM.sql(
        "create table t3 (v int, k int); insert into t3 values (0, 3); alter table t attach partition t3 for values in (3)");
    STREAM.sql("insert into t values (1, 0), (2, 0)").events();
    STREAM.sql("update t set v = 1");
    List<Received> events = STREAM.events();
    assertThat(events).extracting(event -> event.get("tg_table_name")).containsOnly("t");
    assertThat(events)
        .extracting(Received::change)
        .containsExactly(
            "UPDATE {'k':1,'v':0} {'k':1,'v':1}",
            "UPDATE {'k':2,'v':0} {'k':2,'v':1}",
            "UPDATE {'k':3,'v':0} {'k':3,'v':1}");

    STREAM.sql(
        "alter table t detach partition t3; update t3 set v = 2; update t set k = 2 where k = 1");
    assertThat(STREAM.changes())
        .containsExactly("DELETE {'k':1,'v':1} null", "INSERT null {'k':2,'v':1}");
    assertThat(STREAM.text("select relreplident from pg_class where relname = 't3'"))
        .isEqualTo("d");
  }

  @Test
  void subscriptionsApplyFromTheirStatementWithNoRestart() {
    STREAM.sql("create table t (a int, b int); begin; insert into t values (1, 1)").subscribe("t");
    STREAM.sql(
        """
        insert into t values (2, 2);
        update pgstream.subscriptions set column_names = '{b}';
        insert into t values (3, 3);
        delete from pgstream.subscriptions;
        insert into t values (4, 4);
        commit
        """);
    assertThat(STREAM.changes())
        .containsExactly("INSERT null {'a':2,'b':2}", "INSERT null {'b':3}");
  }

  @Test
  void aColumnAddedLaterIsSent() {
    STREAM.sql("create table t (a int)").subscribe("t");
    STREAM.sql(
        "insert into t values (1); alter table t add b int[], drop a; insert into t values ('{2}')");
    assertThat(STREAM.changes()).containsExactly("INSERT null {'a':1}", "INSERT null {'b':[2]}");
  }
}
