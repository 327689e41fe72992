package io.pgstream.local;

import static io.pgstream.local.fixture.Mirrored.PARTITIONED;
import static io.pgstream.local.fixture.Mirrored.PLAIN;
import static io.pgstream.local.fixture.Mirrored.ROWS;
import static io.pgstream.local.fixture.Mirrored.mirror;
import static io.pgstream.local.fixture.Mirrored.of;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Fold;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Whatever happens to a mirrored table or its subscription, the folded topic comes to equal the
 * table.
 */
class MirrorsIT {
  private static final String EDIT =
      "update pgstream.subscriptions set %s where table_name = '$t';";

  /**
   * @param rows what the topic should hold in the end
   */
  private record Case(String table, String setup, String event, String rows) {
    Case(String table, String setup, String event) {
      this(table, setup, event, "table $t");
    }

    String expand(String script) {
      return of(table, script);
    }
  }

  private static final List<Case> CHANGES =
      List.of(
          new Case("truncated", PLAIN, "truncate $t; insert into $t values (3), (30)"),
          new Case("truncated_partition", PARTITIONED, "truncate $t_a"),
          new Case("detached", PARTITIONED, "alter table $t detach partition $t_a"),
          new Case("dropped_partition", PARTITIONED, "drop table $t_b"),
          new Case(
              "with_default",
              PARTITIONED + "create table $t_rest partition of $t default;",
              "drop table $t_a; insert into $t values (2)"),
          new Case(
              "attached",
              PARTITIONED,
              "create table $t_c (like $t); insert into $t_c values (101, 1); alter table $t attach partition $t_c for values from (100) to (200)"),
          new Case(
              "came_and_went",
              PARTITIONED,
              "create table $t_c partition of $t for values from (100) to (200); insert into $t values (101); drop table $t_c"),
          new Case(
              "born_truncated",
              PARTITIONED,
              "create table $t_c partition of $t for values from (100) to (200); insert into $t values (101); truncate $t_c"),
          new Case(
              "hashed_below",
              "create table $t (id int primary key, v int, w text) partition by range (id); create table $t_a partition of $t for values from (0) to (5) partition by hash (id); create table $t_h partition of $t_a for values with (modulus 1, remainder 0); create table $t_b partition of $t for values from (5) to (100);",
              "drop table $t_a"),
          new Case(
              "collated",
              "create table $t (id int, v int, w text collate \"und-x-icu\" primary key) partition by range (w); create table $t_a partition of $t for values from ('A') to ('X');",
              "truncate $t_a"),
          new Case("rewritten", PLAIN, "alter table $t alter v type int using v + 1"),
          new Case("defaulted", PLAIN, "alter table $t add x int default 7"),
          new Case("defaulted_partitions", PARTITIONED, "alter table $t add x int default 7"),
          new Case("narrowed", PLAIN, "alter table $t drop w"),
          new Case(
              "renamed_and_back",
              PLAIN,
              "alter table $t rename v to x; update $t set x = 0; alter table $t rename x to v"),
          new Case(
              "relabelled",
              "create type $t_mood as enum ('sad');"
                  + PLAIN
                  + "alter table $t add m $t_mood default 'sad';",
              "alter type $t_mood rename value 'sad' to 'glad'"),
          new Case(
              "composite",
              "create type $t_pair as (a int, b int);"
                  + PLAIN
                  + "alter table $t add p $t_pair default '(1,2)';",
              "alter type $t_pair rename attribute a to c"),
          new Case(
              "key_renamed",
              PLAIN,
              "alter table $t rename id to number; delete from $t where number = 1; insert into $t values (11)"),
          new Case(
              "key_retyped", PLAIN, "alter table $t alter id type uuid using md5(id::text)::uuid"),
          new Case(
              "key_replaced",
              PLAIN,
              "alter table $t drop constraint $t_pkey; insert into $t values (11, 1); delete from $t where id = 1; alter table $t add primary key (v)"),
          new Case(
              "swapped",
              PLAIN,
              "create table $t_new (like $t including all); insert into $t_new values (1, 1), (20, 2); alter table $t rename to $t_old; alter table $t_new rename to $t"),
          new Case(
              "recreated",
              PLAIN,
              "drop table $t; create table $t as select 5 id; alter table $t add primary key (id)"),
          new Case(
              "filtered",
              PLAIN,
              EDIT.formatted("when_clause = 'new.v > 50'"),
              "select * from $t where v > 50"),
          new Case(
              "paused",
              PLAIN,
              EDIT.formatted("enabled = false")
                  + "delete from $t where id = 1; update $t set v = 0 where id = 2; insert into $t values (11);"
                  + EDIT.formatted("enabled = true")),
          new Case(
              "listed",
              PLAIN,
              EDIT.formatted("column_names = '{id,v}'")
                  + "alter table $t rename v to x; update $t set x = 0 where id = 1",
              "select id, x from $t"),
          new Case(
              "masked",
              PLAIN,
              EDIT.formatted("column_masks = '{\"w\": {\"stars\": 2}}'"),
              "select id, v, '**' w from $t"),
          new Case(
              "extended",
              PLAIN,
              EDIT.formatted(
                  "payload_extensions = '[{\"json_path\": \"x\", \"expression\": \"new.v + 1\"}]'"),
              "select *, v + 1 x from $t"),
          new Case(
              "rekeyed",
              PLAIN,
              EDIT.formatted(
                  "metadata_extensions = metadata_extensions || '{\"json_path\": \"key\", \"expression\": \"new.w\"}'")),
          new Case(
              "only_unique",
              "create table $t (id int not null unique, v int, w text);",
              "delete from $t where id = 1; update $t set id = 20 where id = 2"));

  private static final List<Case> HARMLESS =
      List.of(
          new Case("vacuumed", PLAIN, "cluster $t using $t_pkey"),
          new Case(
              "widened",
              PLAIN,
              "alter table $t add x int, alter v type bigint, alter id type bigint"),
          new Case("null_dropped", PLAIN + "alter table $t add x int;", "alter table $t drop x"),
          new Case(
              "more_partitions",
              PARTITIONED,
              "create table $t_c partition of $t for values from (100) to (200)"));

  @AutoClose final TestStream stream = new TestStream();
  private final Fold fold = new Fold(stream);

  @ParameterizedTest
  @CsvSource({"wal, true", "trigger, true", "wal, false", "trigger, false"})
  void eachTopicComesToEqualItsTableAndGetsNothingElse(String capture, boolean hasSuperuser) {
    (hasSuperuser ? stream : stream.withoutSuperuser()).install();
    List<Case> all = Stream.concat(CHANGES.stream(), HARMLESS.stream()).toList();
    for (Case one : all) {
      stream.sql(one.expand(one.setup()));
      mirror(stream, one.table(), "key", "all", "capture", capture).sql(one.expand(ROWS));
    }
    stream.start();
    assertThat(fold.readInStep()).hasSize(10 * all.size());
    Wait.until(
        "the partitions' bounds",
        () ->
            stream.is(
                "select bool_and(bound is not null) from pgstream.table_files where leaf <> root"));
    all.forEach(one -> stream.sql(one.expand(one.event())));
    if (!hasSuperuser) {
      Wait.until(
          "the job to notice the new tables",
          () ->
              stream.is(
                  "select count(*) = 2 from pgstream.subscriptions where relid in ('swapped', 'recreated')"));
    }
    List<Received> repairs = fold.readInStep();
    SoftAssertions.assertSoftly(
        softly ->
            all.forEach(
                one ->
                    softly.check(
                        () -> fold.assertEquals("public." + one.table(), one.expand(one.rows())))));
    assertThat(repairs)
        .noneMatch(
            event ->
                event.topic().endsWith("dead-letters")
                    || HARMLESS.stream()
                        .anyMatch(one -> event.topic().endsWith("." + one.table())));
    assertThat(repairs).filteredOn(event -> event.topic().endsWith(".paused")).hasSize(3);
    assertThat(
            stream.texts(
                "select problem from pgstream.subscription_status where problem is not null"))
        .isEmpty();
  }

  @Test
  void envelopesAndRoutedRowsAreMendedToo() {
    stream.install().sql(of("e", PLAIN) + of("d", PLAIN) + of("r", PLAIN) + of("moved", PLAIN));
    mirror(stream, "e", "format", "pgstream", "mirror", "true");
    mirror(stream, "d", "format", "debezium", "mirror", "true");
    mirror(
        stream,
        "r",
        "metadata_extensions",
        "[{\"json_path\": \"topic\", \"expression\": \"'$topic.r' || new.id % 2\"}]");
    mirror(stream, "moved")
        .start()
        .sql(of("e", ROWS) + of("d", ROWS) + of("r", ROWS) + of("moved", ROWS));
    fold.read();
    stream.sql(
        "truncate e, d, r; insert into e values (1); insert into d values (1); insert into r values (1); alter table moved rename to arrived");
    fold.readInStep();
    fold.assertEquals("public.e", "table e");
    fold.assertEquals("public.d", "table d");
    fold.assertEquals("r1", "table r");
    fold.assertEquals("public.arrived", "table arrived");
    assertThat(fold.rows("r0")).isEmpty();
    assertThat(fold.rows("public.moved")).isEmpty();
  }

  @Test
  void underAPatternANewTableTakesOverTheRecordsOfTheOneItReplaces() {
    stream
        .install()
        .sql(of("t", PLAIN) + of("u", PLAIN) + of("live", PLAIN) + of("twin", PLAIN))
        .sql(
            "insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, format, metadata_extensions) values ('all', $stream, 'ALL', 'public[.].*', 'row', $$"
                + Fold.TOPIC_OF_TABLE
                + "$$)");
    stream
        .start()
        .sql(
            of("t", ROWS)
                + of("u", ROWS)
                + of("live", ROWS)
                + of("twin", ROWS)
                + "delete from twin where id = 1");
    fold.read();
    stream.sql("drop table t; create table t (id int primary key); insert into t values (1), (50)");
    stream.sql(
        "create table fresh (like u including all); insert into fresh values (2, 0), (60, 0); alter table u rename to old; alter table fresh rename to u; drop table old");
    stream.sql("alter table live rename to retired; alter table twin rename to live");
    assertThat(fold.readInStep())
        .filteredOn(event -> event.topic().endsWith(".live"))
        .extracting(Received::key)
        .containsExactly("{\"id\":1}");
    fold.assertEquals("public.live", "table live");
    fold.assertEquals("public.retired", "table retired");
    fold.assertEquals("public.t", "table t");
    fold.assertEquals("public.u", "table u");
  }
}
