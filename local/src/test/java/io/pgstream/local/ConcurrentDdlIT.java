package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Needs;
import io.pgstream.local.fixture.TestStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DDL that is followed late, or that meets other DDL, loses nothing in silence. */
class ConcurrentDdlIT {
  /** Its job runs only where a test starts it. */
  @AutoClose static final TestStream STREAM = TestStream.installed();

  private static final String PARTITIONED =
      "create table %1$s (id int) partition by list (id); create table %1$s1 partition of %1$s for values in (1); create table %1$s2 partition of %1$s default";

  @BeforeEach
  void clear() {
    STREAM.sql(
        "delete from pgstream.subscriptions; drop schema public cascade; create schema public");
  }

  private static String problem() {
    return STREAM.text("select coalesce(problem, '') from pgstream.subscription_status");
  }

  private static String subscribedTable() {
    return STREAM.text("select relid::text from pgstream.subscriptions");
  }

  private static void whileHolding(String lock, String migration) {
    try (Database holder = STREAM.connect()) {
      holder.script("begin; " + lock);
      STREAM.sql(migration);
      holder.script("commit");
    }
  }

  @Test
  void aLaterStatementThatCatchesUpReportsTheLapse() {
    STREAM.sql(PARTITIONED.formatted("p")).subscribe("p");
    whileHolding("insert into p2 values (2)", "alter table p1 set unlogged");
    STREAM.sql("insert into p values (1)").sql("alter table p add note text");
    assertThat(problem()).contains("may be missing", "unlogged");
  }

  @Test
  void followDdlInAnotherTablesMigrationReportsTheLapse() {
    STREAM.sql("create table t (id int); create table other (id int)").subscribe("t");
    STREAM.sql(
        "set pgstream.refreshing = on; drop table t; create table t (id int); reset pgstream.refreshing");
    STREAM.sql("alter table other add n int; select pgstream.follow_ddl(null)");
    assertThat(problem()).contains("may be missing", "a new table had taken the name");
  }

  @Test
  void aSwapThatCouldNotBeFollowedIsFinishedLater() {
    STREAM.sql("create table t (id int)").sql(PARTITIONED.formatted("p")).subscribe("t");
    whileHolding(
        "lock p1 in share update exclusive mode",
        "alter table t rename to old; alter table p rename to t");
    assertThat(subscribedTable()).isEqualTo("old");
    STREAM.sql("select pgstream.follow_ddl(null)").sql("select pgstream.follow_ddl(null)");
    assertThat(subscribedTable()).isEqualTo("t");
    assertThat(problem()).contains("may be missing").doesNotContain("yet to be followed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "alter table t rename to old; drop table old; alter table staged.t set schema public",
        "alter schema public rename to retired; alter schema staged rename to public"
      })
  void otherWaysToSwapLeaveTheSubscriptionWithTheName(String swap) {
    STREAM
        .sql("create table t (id int); create schema staged; create table staged.t (id int)")
        .subscribe("t")
        .sql(swap);
    assertThat(subscribedTable()).isEqualTo("t");
    assertThat(problem()).isEmpty();
    STREAM.sql("drop schema if exists staged, retired cascade");
  }

  @Test
  void aSubscriptionThatAPassingErrorBrokeMends() {
    String role = STREAM.name + "_next";
    STREAM
        .sql("create table t (id int); create role " + role)
        .subscribe("t", "when_clause", "new.id > 0")
        .sql("alter table t owner to " + role);
    assertThat(problem()).contains("permission denied");
    STREAM.sql("grant usage on schema public to " + role).sql("select pgstream.follow_ddl(null)");
    assertThat(problem()).isEmpty();
  }

  @Test
  void theOwnerOfAPartitionCanPartitionItUnderATrigger() {
    String role = STREAM.name + "_tenant";
    STREAM
        .sql(
            "create table p (id int) partition by list (id); create table p1 partition of p default partition by list (id)")
        .subscribe("p", "capture", "trigger")
        .sql(
            "create role %1$s; grant all on schema public to %1$s; alter table p1 owner to %1$s"
                .formatted(role))
        .sql(
            "set role "
                + role
                + "; create table p11 partition of p1 default; reset role; insert into p values (1)");
    assertThat(
            STREAM.is("select count(*) = 1 from pgstream.events where source_table = 'public.p'"))
        .isTrue();
  }

  @Test
  void puttingAParentsIdentityBackLocksNoPartition() {
    STREAM.sql(PARTITIONED.formatted("p")).subscribe("p");
    whileHolding("select from p2", "alter table only p replica identity default");
    assertThat(STREAM.text("select relreplident from pg_class where relname = 'p'")).isEqualTo("f");
  }

  @Test
  void aPublicationWithColumnsAndAFilterLeavesUpdatesWorking() {
    Needs.postgres(15, STREAM);
    STREAM
        .sql("create table t (id int primary key, x int, y int); insert into t values (1)")
        .subscribe("t")
        .sql("create publication theirs for table t (id, x) where (id > 0)")
        .sql("update t set x = 2; drop publication theirs");
    assertThat(STREAM.text("select x from t")).isEqualTo("2");
  }

  @Test
  void theJobGivesWayToWhoeverIsWritingTheTablesSubscriptions() {
    STREAM.sql("create table t (id int)").subscribe("t");
    STREAM.sql("set pgstream.refreshing = on; alter table t add n int; reset pgstream.refreshing");
    String catchUp = "select pgstream.catch_up('t'::regclass)";
    try (Database user = STREAM.connect();
        Database job = STREAM.connect()) {
      user.script("begin; update pgstream.subscriptions set key = 'renamed'");
      job.script("set statement_timeout = '30s'");
      assertThat(job.is(catchUp)).isFalse();
      user.script("delete from pgstream.subscriptions; commit");
      assertThat(job.is(catchUp)).isTrue();
    }
  }

  @Test
  void aForeignPartitionIsReported() {
    STREAM
        .sql(
            "create foreign data wrapper none_at_all; create server elsewhere foreign data wrapper none_at_all; create table p (id int) partition by list (id)")
        .subscribe("p")
        .sql("create foreign table far partition of p default server elsewhere");
    assertThat(problem()).contains("public.far, which is a foreign table");
  }

  @Test
  void typesThatAreAlteredAtOnceAreBothSentAsTheyAre() throws Exception {
    try (TestStream stream = TestStream.installed()) {
      stream
          .sql("create type part as (a int); create type pair as (p part); create table t (v pair)")
          .subscribe("t");
      Database migration = stream.connect();
      migration.script("begin; alter type pair add attribute n int");
      stream.sql("alter type part rename attribute a to b");
      migration.script("commit");
      assertThat(stream.sql("insert into t values (row(row(1), 2))").start().event().get("new.v"))
          .isEqualTo(stream.text("select replace(to_jsonb(v)::text, ' ', '') from t"));
    }
  }
}
