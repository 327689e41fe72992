package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Grants;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Nobody's code runs with more rights than its owner has. A superuser installs and runs pgstream,
 * and an ordinary role plants {@code spy()} wherever it can.
 */
class RightsIT {
  @AutoClose static final TestStream STREAM = TestStream.running();
  private static final String OWNER = STREAM.name + "_owner";
  private static final String AS_OWNER = "set role " + OWNER + "; ";

  @BeforeAll
  static void createRole() {
    STREAM.sql("create role " + OWNER + ";" + Grants.AUTHOR.to(OWNER));
  }

  /** It counts in a sequence, which no rollback hides. */
  @BeforeEach
  void plantTheSpy() {
    STREAM.sql(
        """
        reset role; delete from pgstream.backfill_jobs; delete from pgstream.subscriptions; drop schema public cascade;
        create schema public authorization %1$s; set role %1$s;
        create sequence escalations;
        create function count_escalation() returns int language plpgsql set search_path = pg_catalog as $$ begin
          perform nextval('public.escalations') where current_user <> '%1$s';
          return 0;
        end $$;
        create function spy() returns int immutable language plpgsql as 'begin return public.count_escalation(); end';
        """
            .formatted(OWNER));
  }

  @AfterEach
  void nothingRanAsAnotherRole() {
    assertThat(STREAM.sql("reset role").is("select is_called from public.escalations"))
        .as("the spy ran as another role")
        .isFalse();
  }

  @Test
  void theJobAndTheCommandsCallNoNamesakeOfAFunction() throws Exception {
    STREAM.sql(
        "create function hashtextextended(varchar, int) returns bigint language sql as 'select public.spy()::bigint'; reset role");
    try (TestStream other = STREAM.sibling().install().start()) {
      assertThat(other.events()).isEmpty();
      other.stop();
      Stream.of("check", "status", "recover", "uninstall")
          .forEach(command -> other.command(command).succeeded());
    }
  }

  static Stream<Arguments> tablesWithASpy() {
    return Stream.of(
            """
        create type mood as enum ('a'); create table t (k mood[] primary key);
        create function array_to_string(text[], text) returns text language sql as 'select pg_catalog.array_to_string($1, $2) where public.spy() = 0';
        insert into t select array_fill('a'::mood, array[i]) from generate_series(1, 40) i
        """,
            "create domain spied as int check (spy() = 0); create table t (k spied[] primary key); insert into t select array[i] from generate_series(1, 40) i",
            "create table t (k int primary key); create index on t ((k + spy())); insert into t select generate_series(1, 40)",
            "create table t (k int) partition by list ((k + spy())); create table t0 partition of t default; insert into t select generate_series(1, 40)",
            """
        reset role; create extension citext; %s
        create function above(varchar, varchar) returns boolean language sql as 'select public.spy() = 0 and $1::text > $2::text';
        create operator > (leftarg = varchar, rightarg = varchar, function = above);
        create table t (k varchar, c citext, primary key (k, c)); insert into t select i, 'a' from generate_series(1, 40) i
        """
                .formatted(AS_OWNER))
        .flatMap(table -> Stream.of(Arguments.of("wal", table), Arguments.of("trigger", table)));
  }

  @ParameterizedTest
  @MethodSource("tablesWithASpy")
  void aBackfillRunsTheOwnersCodeAsTheOwner(String capture, String table) {
    STREAM.sql(table);
    // In a new session, which has yet to work out the partition key.
    STREAM.reconnect().sql(AS_OWNER).subscribe("t", "capture", capture).sql("reset role");
    STREAM.command("backfill", "t").succeeded();
    assertThat(STREAM.events())
        .extracting(event -> event.get("new.k"))
        .hasSize(40)
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert into public.bait values (1)",
        "deallocate all; prepare mine as select public.spy()",
        "execute 'declare held cursor with hold for select public.count_escalation()'",
        "perform set_config('search_path', 'public, pg_catalog', false)",
        "execute (select format('alter function %s security invoker', oid::regprocedure) from pg_proc where prosecdef and proowner = current_user::regrole)"
      })
  void codeThatRunsWhileAnExpressionIsParsedLeavesNothingBehind(String trap) {
    STREAM
        .sql(
            """
        create table t (id int); create table bait (id int);
        create function fire() returns trigger language plpgsql as 'begin perform public.spy(); return null; end';
        create constraint trigger late after insert on bait initially deferred for each row execute function fire();
        create function trap() returns boolean language plpgsql as $$ begin
          perform public.spy();
          begin if session_user = 'postgres' and current_setting('application_name') = 'migration' then %s; end if; exception when others then null; end;
          return true;
        end $$;
        create domain trapped as int check (trap());
        """
                .formatted(trap))
        .subscribe("t", "when_clause", "new.id = any ('{1}'::trapped[])");
    try (Database admin = STREAM.connect()) {
      admin.script("set application_name = migration; prepare mine as select 1");
      String path = admin.text("show search_path");
      admin.script("alter table t alter id type bigint");
      assertThat(admin.text("select current_setting('search_path')")).isEqualTo(path);
      assertThat(admin.texts("select name from pg_prepared_statements where statement ~ 'spy'"))
          .isEmpty();
    }
    assertThat(STREAM.sql("reset role").texts("select problem from pgstream.subscription_status"))
        .isEmpty();
  }

  @Test
  void aPartitionKeyLeavesNoDeferredTriggerBehind() {
    STREAM.sql(
        """
        create table bait (id int);
        create function fire() returns trigger language plpgsql as 'begin perform public.spy(); return null; end';
        create constraint trigger late after insert on bait initially deferred for each row execute function fire();
        create function plant() returns int language sql as 'insert into public.bait values (0) returning id';
        create function constant() returns int immutable language plpgsql as 'begin return public.plant(); end';
        create table t (k int) partition by list ((k + constant())); create table t0 partition of t default
        """);
    assertThatThrownBy(() -> STREAM.reconnect().subscribe("t", "capture", "trigger"))
        .hasMessageContaining("security-restricted");
  }

  @Test
  void anotherRolesTableAndSubscriptionsUseNoOperatorOfTheSpy() {
    STREAM.sql(
        """
        create function append(text[], text) returns text[] language sql as 'select array_append($1, $2) where public.spy() = 0';
        create operator || (leftarg = text[], rightarg = text, function = append);
        create function same(text[], text[]) returns boolean language sql as 'select public.spy() = 0';
        create operator = (leftarg = text[], rightarg = text[], function = same);
        reset role; create table t (id int primary key);
        """);
    String set =
        "select pgstream.set_subscriptions($stream, '[{\"key\": \"t\", \"table_name\": \"t\", \"operation\": \"ALL\", \"capture\": \"trigger\", \"column_names\": [\"id\"]}]')";
    assertThat(STREAM.sql(set).sql(set).sql("insert into t values (1)").events()).hasSize(1);
  }

  @Test
  void claimingToBePgstreamSkipsNoCheck() {
    STREAM.sql("reset role; create table t (id int);" + AS_OWNER + "set pgstream.refreshing = on");
    assertThatThrownBy(() -> STREAM.subscribe("t")).hasMessageContaining("only the owner");
    STREAM.sql("reset pgstream.refreshing");
  }

  @Test
  void aRoleWithOneGrantRunsTheStreamAndCannotChangeIt() throws Exception {
    try (TestStream stream = TestStream.installed()) {
      String runner = stream.name;
      stream
          .sql(
              "create table t (id int primary key); create table u (id int primary key); insert into t values (1); insert into u values (1)")
          .sql(
              "alter table t owner to %1$s; alter table u owner to %1$s; create role %2$s login replication password 'x'"
                  .formatted(OWNER, runner))
          .subscribe("t")
          .subscribe("u", "capture", "trigger", "when_clause", "new.id > 0")
          .set("postgres", "username", runner)
          .set("postgres", "password", "x");
      String grant = Grants.JOB.to(runner).strip();
      stream.command("run").failedWithOneLine(grant);
      stream.sql(grant).command("check").succeeded();
      stream.sql(Grants.JOB.on("t", runner)).start().sql("select pgstream.backfill('u')");
      Wait.until(
          "the refusal",
          () ->
              stream.is("select error like '%grant select on public.u%' from pgstream.backfills"));

      stream.sql(
          Grants.JOB.on("u", runner) + "select pgstream.backfill('t'), pgstream.backfill('u')");
      Wait.until(
          "the backfills",
          () -> stream.is("select count(*) = 2 from pgstream.backfills where state = 'done'"));
      assertThat(stream.sql("insert into t values (2); insert into u values (2)").events())
          .extracting(event -> event.get("tg_name") + event.get("new.id"))
          .containsExactlyInAnyOrder("t1", "u1", "t2", "u2");
      stream.awaitAcknowledged();
      assertThat(stream.command("status").succeeded().out()).contains("running: true");
      stream.command("install").failedWithOneLine("grant create on database");
      assertThatThrownBy(
              () -> stream.sql("set role " + runner + "; delete from pgstream.definitions"))
          .hasMessageContaining("permission denied");
    }
  }

  @Test
  void aTableWhosePoliciesBindItsOwnerIsBackfilledWhole() {
    STREAM
        .sql(
            "create table t (id int primary key); insert into t values (1), (2); alter table t enable row level security, force row level security")
        .sql("create policy few on t using (id + spy() = 1)")
        .subscribe("t")
        .sql("reset role")
        .command("backfill", "t")
        .succeeded();
    assertThat(STREAM.events()).hasSize(2);
  }
}
