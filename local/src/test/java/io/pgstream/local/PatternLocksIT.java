package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Subscribing many tables plans before it locks, and plans an expression once where it can. */
class PatternLocksIT {
  private static final String PATTERN =
      "insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, backfill, when_clause) values ";

  /**
   * Planning works out the constant {@code planned()}, which counts that, and waits while the test
   * holds a lock.
   */
  @AutoClose
  final TestStream stream =
      TestStream.installed()
          .sql(
              """
      create sequence plans;
      create function count_plan() returns boolean language sql as 'select nextval(''public.plans'') > 0 from pg_advisory_xact_lock(7)';
      create function planned() returns boolean immutable language plpgsql as 'begin return public.count_plan(); end';
      do $$ begin for i in 1..12 loop execute format('create table t%s (id int primary key)', i); end loop; end $$
      """);

  @ParameterizedTest
  @ValueSource(
      strings = {
        PATTERN
            + "('first', $stream, 'DELETE', 'public.t.*', false, null), ('k', $stream, 'ALL', 'public.t.*', true, 'planned()')",
        "insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name, when_clause) select 'k', $stream, 'ALL', 'public', 't' || i, case when i = 12 then 'planned()' end from generate_series(1, 12) i"
      })
  void writersAndMigrationsGoOnWhileTablesArePlanned(String statement) {
    Database author = stream.connect();
    stream.sql("select pg_advisory_lock(7)");
    CompletableFuture<Void> written =
        CompletableFuture.runAsync(() -> author.script(stream.expand(statement)));
    Wait.until(
        "the planning to wait",
        () ->
            stream.is(
                "select true from pg_locks where locktype = 'advisory' and objid = 7 and not granted"));
    stream
        .sql(
            "set lock_timeout = '1ms'; insert into t1 values (1); alter table t2 add later int; truncate t3")
        .sql("select pg_advisory_unlock(7)");
    written.join();
    assertThat(
            stream.texts(
                "select table_name from pgstream.subscription_status where key = 'k' and problem is null"))
        .hasSize(12);
  }

  @Test
  void whatAMigrationDoesToATableThatIsAlreadyPlannedIsFollowed() {
    Database author =
        stream.sql("alter table t1 add pin text; select pg_advisory_lock(7)").connect();
    CompletableFuture<Void> written =
        CompletableFuture.runAsync(
            () ->
                author.script(
                    stream.expand(
                        """
            insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name, exclude_columns, when_clause) values
              ('k', $stream, 'ALL', 'public', 't1', '{pin}', null), ('k', $stream, 'ALL', 'public', 't2', null, null), ('k', $stream, 'ALL', 'public', 't3', null, 'planned()')
            """)));
    Wait.until(
        "the planning to wait",
        () ->
            stream.is(
                "select true from pg_locks where locktype = 'advisory' and objid = 7 and not granted"));
    stream
        .sql("alter table t1 rename pin to code; alter table t1 rename to u1; drop table t2")
        .sql("select pg_advisory_unlock(7)");
    written.join();
    assertThat(
            stream.texts("select table_name || ' ' || capture from pgstream.subscription_status"))
        .containsExactlyInAnyOrder("u1 wal", "t2 none", "t3 trigger");
    assertThat(
            stream
                .sql("insert into u1 values (1, 'secret'); update u1 set id = 2")
                .start()
                .changes())
        .containsExactly("INSERT null {'id':1}", "UPDATE {'id':1} {'id':2}");
  }

  @Test
  void aTableThatGetsItsFirstRowWhileItIsPlannedIsBackfilled() {
    Database writer = stream.connect();
    writer.script("begin; lock t1 in row exclusive mode");
    Database author = stream.connect();
    CompletableFuture<Void> written =
        CompletableFuture.runAsync(
            () ->
                author.script(
                    stream.expand(PATTERN + "('k', $stream, 'ALL', 'public.t1', true, null)")));
    Wait.until(
        "the author to wait",
        () ->
            stream.is("select true from pg_locks where relation = 't1'::regclass and not granted"));
    writer.script("insert into t1 values (1); commit");
    written.join();
    assertThat(stream.texts("select table_name from pgstream.backfills")).containsExactly("t1");
  }

  @Test
  void anExpressionIsPlannedOnceForTablesWhoseColumnsAreAlike() {
    stream.sql(PATTERN + "('k', $stream, 'ALL', 'public.t.*', false, 'planned() and new.id > 0')");
    assertThat(stream.text("select last_value from plans")).isEqualTo("1");
  }

  @Test
  void aPlanThatIsSharedIsRightForEachTable() {
    stream.sql(
        """
        create table u1 (id int, n int); create table u2 (pad text, n int, id int); create table u3 (id int, n numeric); create table u4 (id int);
        insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, payload_expression, metadata_extensions)
        values ('k', $stream, 'ALL', 'public.u.', 'new.n / 2', '[{"json_path": "key", "expression": "tg_table_name || row(new.*)::text"}]');
        insert into u1 values (1, 3); insert into u2 values ('p', 5, 2); insert into u3 values (3, 7)
        """);
    assertThat(stream.start().events())
        .extracting(event -> event.key() + " " + Double.valueOf(event.value()))
        .containsExactlyInAnyOrder("u1(1,3) 1.0", "u2(p,5,2) 2.0", "u3(3,7) 3.5");
    assertThat(
            stream.text("select problem from pgstream.subscription_status where table_name = 'u4'"))
        .contains("no column \"n\"");
  }

  @Test
  void compilingLeavesNoFunctionInTheSessionsMemory() {
    String compiled =
        "select count(*) from pg_backend_memory_contexts where name ~ 'PL/pgSQL function|SQL function' and ident ~ '(^|\\.)run\\M'";
    stream.sql(PATTERN + "('k', $stream, 'ALL', 'public.t.*', false, 'new is distinct from old')");
    assertThat(stream.text(compiled)).isEqualTo("0");
  }
}
