package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Interleaving;
import io.pgstream.local.fixture.TestStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Concurrent migrations end the same in a database with pgstream as in one without. */
class MigrationsIT {
  private static final String SCHEMA =
      """
      drop schema public cascade; create schema public;
      create type mood as enum ('a', 'z'); create type unused as enum ('a'); create type pair as (x int);
      create table ref (id int primary key); insert into ref values (1);
      create table a (id int primary key, n int, r int constraint fk references ref, m mood);
      create table b (id int primary key, n int, r int, p pair); create table ref2 (id int primary key); alter table b add constraint fk foreign key (r) references ref2;
      create table c (id int primary key, n int, r int, m mood); create table d (id int primary key, n int, r int, p pair);
      create table ref3 (id int primary key); create table u (id int primary key, n int, r int constraint fk references ref3);
      create table p (id int primary key, n int, r int) partition by list (id); create table q (like p including all) partition by list (id);
      create table p1 partition of p for values in (1); create table p2 partition of p for values in (2);
      create table q1 partition of q for values in (1); create table q2 partition of q for values in (2);
      create table loose (like p including all); create table broken (id int, gone int)
      """;
  private static final String SUBSCRIPTIONS =
      """
      insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name, capture, when_clause)
      select name, $stream, 'ALL', 'public', name, case when name in ('c', 'd', 'q') then 'trigger' else 'wal' end,
             case name when 'a' then 'new.m < ''z'' and new.n > 0' when 'broken' then 'new.gone > 0' when 'b' then null else 'new.n > 0' end
      from unnest('{a,b,c,d,p,q,broken}'::text[]) name
      """;

  /**
   * {@code %1$s} is a table, {@code %2$s} a partitioned one, and {@code %3$s} a number of the
   * statement's own.
   */
  private static final List<String> STATEMENTS =
      """
      alter table %1$s add c%3$s int default 1 not null
      alter table %1$s add c%3$s mood
      alter table %1$s drop n
      alter table %1$s rename n to n%3$s
      alter table %1$s alter n type bigint
      alter table %1$s alter n set default %3$s
      alter table %1$s add check (id <> -%3$s)
      alter table %1$s add constraint fk%3$s foreign key (r) references ref
      alter table %1$s drop constraint if exists fk
      alter table %1$s drop constraint if exists %1$s_pkey
      create unique index on %1$s (id, r)
      alter table %1$s rename to renamed%3$s
      alter table %1$s rename to old%3$s; create table %1$s (id int, n int, r int)
      drop table %1$s
      insert into %1$s (id) values (1)
      alter table %2$s1 add check (id <> -%3$s)
      alter table %2$s2 add check (id <> -%3$s)
      create table part%3$s partition of %2$s for values in (1%3$s)
      alter table %2$s detach partition %2$s2
      alter table %2$s attach partition loose for values in (3)
      drop table %2$s1
      alter type mood add value 'v%3$s'
      alter type unused add value 'v%3$s'
      alter type pair add attribute a%3$s text
      create table new%3$s (id int)
      create function f%3$s() returns int language sql as 'select 1'
      """
          .lines()
          .toList();

  @AutoClose static final TestStream WITH = TestStream.installed();
  @AutoClose static final TestStream WITHOUT = new TestStream();
  private static final Interleaving OURS = new Interleaving(WITH, 3);
  private static final Interleaving PLAIN = new Interleaving(WITHOUT, 3);

  private static List<String> compare(List<Interleaving.Step> steps) {
    WITH.sql("delete from pgstream.subscriptions")
        .sql(SCHEMA)
        .sql(SUBSCRIPTIONS)
        .sql("alter table broken drop gone");
    WITHOUT.sql(SCHEMA).sql("alter table broken drop gone");
    List<String> expected = PLAIN.run(steps);
    assertThat(OURS.run(steps)).isEqualTo(expected);
    return expected;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0: begin | 1: begin | 0: alter table a add x int | 1: alter table b add x int | 0: alter table a drop constraint fk | 1: alter table b drop constraint fk | 0: commit | 1: commit",
        "0: begin; lock table a | 1: alter table u drop constraint fk | 2: insert into u values (1) | 0: commit",
        "0: begin; alter table a add x int | 1: begin; set local lock_timeout = '100ms'; alter type unused add value 'b'; commit | 0: commit",
        "0: begin; alter table a add x int | 1: begin; alter type mood add value 'b' | 0: alter table a add y int | 1: commit | 0: commit",
        "0: begin; create table one () | 1: begin; create table two () | 0: create table three () | 0: commit | 1: commit",
        "0: begin | 1: begin | 0: alter table p1 add check (n > 0) | 1: alter table p2 add check (n > 0) | 0: commit | 1: commit",
        "0: begin | 1: begin | 0: alter table q1 add check (n > 0) | 1: alter table q2 add check (n > 0) | 0: commit | 1: commit",
        "0: begin isolation level serializable | 1: begin isolation level serializable | 0: alter table a add x int | 1: alter table b add x int | 0: commit | 1: commit",
        "0: begin isolation level serializable | 1: begin isolation level serializable | 0: alter table c drop n; drop table a | 1: alter table d drop n; alter table b rename to x | 0: commit | 1: commit",
        "0: begin; alter table a add x int; alter table a alter n type bigint; alter table c alter n type bigint | 0: prepare transaction 'migration' | 0: commit prepared 'migration'"
      })
  void noneIsBlockedOrFails(String steps) {
    assertThat(compare(Stream.of(steps.split("\\|")).map(Interleaving.Step::parse).toList()))
        .allMatch(outcome -> outcome.endsWith("-> done"));
    assertThat(WITH.texts("select reason from pgstream.unfollowed")).isEmpty();
  }

  @Test
  void randomPairsEndTheSame() {
    Random random = new Random(Long.getLong("seed", 1));
    Set<String> outcomes = new TreeSet<>();
    for (int pair = 0; pair < Integer.getInteger("pairs", 15); pair++) {
      List<Interleaving.Step> steps = new ArrayList<>();
      String level = pick(random, List.of("read committed", "repeatable read", "serializable"));
      for (int session = 0; session < 2; session++) {
        steps.add(new Interleaving.Step(session, "begin isolation level " + level + "; select 1"));
      }
      for (int number = 0; number < 5; number++) {
        steps.add(
            new Interleaving.Step(
                number < 2 ? number : random.nextInt(2),
                pick(random, STATEMENTS)
                    .formatted(
                        pick(random, List.of("a", "b", "c", "d", "p", "q", "u")),
                        pick(random, List.of("p", "q")),
                        number)));
      }
      int first = random.nextInt(2);
      steps.add(new Interleaving.Step(first, "commit"));
      steps.add(new Interleaving.Step(1 - first, "commit"));
      compare(steps).forEach(outcome -> outcomes.add(outcome.replaceFirst(".*-> (\\w+).*", "$1")));
    }
    assertThat(outcomes).containsExactly("blocked", "done", "failed");
  }

  private static String pick(Random random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Test
  void ddlOnAPartitionLocksNoSibling() {
    compare(List.of());
    WITH.sql("begin; alter table p1 add check (n > 0)");
    List<String> locked =
        WITH.texts(
            "select distinct relname from pg_locks join pg_class c on c.oid = relation where pid = pg_backend_pid() and relnamespace = 'public'::regnamespace and relkind in ('r', 'p')");
    WITH.sql("commit");
    assertThat(locked).containsExactly("p1");
  }

  @Test
  void onlyTheSubscriptionsThatUseAColumnArePlannedAgain() {
    compare(List.of());
    WITH.subscribe("a", "key", "other", "when_clause", "new.r > 0");
    String rewritten =
        "; create temp table seen as select key from pgstream.subscriptions join pgstream.plans p on subscription_id = id where pgstream.is_uncommitted(p.xmin)";
    assertThat(
            WITH.sql(
                    "alter table a add x int; alter type mood add value 'q'; alter table a alter r type bigint"
                        + rewritten)
                .texts("select key from seen"))
        .containsExactly("other");
  }
}
