package io.pgstream.local;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** On a server where pgstream's role is no superuser. */
class NoEventTriggerIT {
  @AutoClose final TestStream stream = new TestStream().withoutSuperuser().install();

  @Test
  void addedColumnsApplyAtTheirCommitAndOtherDdlWhenTheJobNotices() {
    stream.sql("create table t (id int primary key)").subscribe("t");
    assertThat(stream.text("select reason from pgstream.subscription_status"))
        .contains("no event trigger");
    stream
        .sql(
            "create type pair as (a int); alter table t add n int[], add p pair; insert into t values (1, '{1}', row(2))")
        .start();
    assertThat(stream.changes()).containsExactly("INSERT null {'n':[1],'p':{'a':2},'id':1}");

    stream.sql("alter table t rename to u");
    Wait.until(
        "the rename to be noticed",
        () -> stream.is("select table_name = 'u' from pgstream.subscriptions"));
  }

  @Test
  void anOldRowThatTheLogLacksIsADeadLetterNotAWrongEvent() {
    stream
        .sql("create table t (id int primary key, v int); insert into t values (1, 1)")
        .subscribe("t");
    stream
        .sql("create table p (id int primary key, v int) partition by range (id)")
        .subscribe("p", "capture", "wal");
    stream.sql("alter table t replica identity default; update t set v = 2");
    stream
        .sql("create table p1 partition of p default; insert into p values (1, 1); delete from p")
        .start();
    assertThat(stream.events().stream().filter(event -> event.topic().endsWith("dead-letters")))
        .extracting(letter -> letter.get("table"), letter -> letter.get("payload.tg_op"))
        .containsExactly(tuple("public.t", "UPDATE"), tuple("public.p", "DELETE"));
    Wait.until(
        "full identities",
        () ->
            stream.is(
                "select bool_and(relreplident = 'f') from pg_class where relname in ('t', 'p1')"));
  }

  @Test
  void amongManyTablesTheJobSeesWhichOneWasAltered() {
    stream
        .sql(
            IntStream.range(0, 371)
                .mapToObj(i -> "create table t" + i + " (id int primary key)")
                .collect(joining(";")))
        .sql(
            "insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name) select 'k', $stream, 'ALL', 'public', 't' || i from generate_series(0, 370) i");
    stream
        .sql("create temp table before as select * from pgstream.catalog_versions($stream)")
        .start()
        .sql("alter table t200 rename to u; insert into t1 values (1)");
    Wait.until(
        "the rename to be noticed",
        () -> stream.is("select count(*) = 1 from pgstream.subscriptions where table_name = 'u'"));
    assertThat(
            stream.texts(
                "select relid::regclass from (select * from pgstream.catalog_versions($stream) except table before) changed"))
        .containsExactly("u");
  }
}
