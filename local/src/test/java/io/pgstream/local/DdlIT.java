package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.Warnings;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No DDL stops or changes a subscription's events in silence. */
class DdlIT {
  @AutoClose static final TestStream STREAM = TestStream.running();

  @BeforeEach
  void createTable() {
    STREAM
        .sql(
            "delete from pgstream.subscriptions; drop schema public cascade; create schema public; create table orders (id int primary key, n int)")
        .events();
  }

  private static List<String> problems(TestStream stream) {
    return stream.texts("select problem from pgstream.subscription_status");
  }

  private static List<String> warnings(String script) throws SQLException {
    return Warnings.of(STREAM.database(), script);
  }

  private static List<String> written(TestStream stream) {
    return stream.events().stream()
        .map(event -> event.get("tg_table_name") + " " + event.get("new.id"))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"wal, read committed", "trigger, read committed", "wal, serializable"})
  void aSwapInOneTransactionLeavesTheSubscriptionWithTheName(String capture, String level)
      throws Exception {
    STREAM
        .subscribe("orders", "capture", capture, "when_clause", "new.id > 0")
        .sql(
            "create table orders_new (n text, id bigint primary key); insert into orders values (1)");
    assertThat(
            warnings(
                "begin isolation level "
                    + level
                    + "; alter table orders rename to orders_old; alter table orders_new rename to orders; insert into orders (id) values (2); commit"))
        .isEmpty();
    assertThat(
            written(
                STREAM.sql(
                    "insert into orders_old values (3); insert into orders (id) values (4)")))
        .containsExactly("orders 1", "orders 2", "orders 4");
    assertThat(problems(STREAM)).isEmpty();
    assertThat(
            STREAM.text(
                "select relreplident::text || (select count(*) from pg_trigger where tgrelid = c.oid) from pg_class c where relname = 'orders_old'"))
        .isEqualTo("d0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void aTableThatIsTurnedIntoAPartitionedOneGoesOn(String capture) {
    STREAM
        .subscribe("orders", "capture", capture)
        .sql(
            """
        alter table orders rename to orders_old; create table orders (like orders_old including all) partition by range (id);
        alter table orders attach partition orders_old for values from (0) to (10); create table orders_next partition of orders default
        """);
    assertThat(written(STREAM.sql("insert into orders values (1), (11); update orders set n = 1")))
        .containsExactly("orders 1", "orders 11", "orders 1", "orders 11");
  }

  @Test
  void twoSubscribedTablesCanTradeNames() {
    STREAM
        .sql("create table other (id int)")
        .subscribe("orders")
        .subscribe("other")
        .sql(
            "alter table orders rename to x; alter table other rename to orders; alter table x rename to other");
    assertThat(STREAM.sql("insert into orders values (1); insert into other values (2)").events())
        .extracting(event -> event.get("tg_name") + event.get("new.id"))
        .containsExactly("orders1", "other2");
  }

  @Test
  void aPlainRenameIsFollowedAndALaterTableOfTheOldNameIsReported() throws Exception {
    STREAM.subscribe("orders").sql("alter table orders rename to sales");
    assertThat(problems(STREAM)).isEmpty();
    assertThat(warnings("create table orders (id int)"))
        .singleElement()
        .asString()
        .contains("now named public.orders sends no events");
    assertThat(problems(STREAM)).singleElement().asString().contains("now named public.orders");
    assertThat(written(STREAM.sql("insert into sales values (1); insert into orders values (2)")))
        .containsExactly("sales 1");
    assertThat(problems(STREAM.sql("update pgstream.subscriptions set key = key"))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void aDroppedTablesSubscriptionWarnsAndResumesForTheSameOwner(String capture) throws Exception {
    STREAM.subscribe("orders", "capture", capture, "when_clause", "new.id > 0");
    assertThat(warnings("drop table orders"))
        .singleElement()
        .asString()
        .contains("its table was dropped");
    STREAM.sql(
        "create table theirs (id int); alter table theirs owner to pg_monitor; alter table theirs rename to orders; insert into orders values (1)");
    assertThat(problems(STREAM)).singleElement().asString().contains("sends no events");
    assertThat(
            written(
                STREAM.sql(
                    "drop table orders; create table orders (id int); insert into orders values (2), (-2)")))
        .containsExactly("orders 2");
    assertThat(problems(STREAM)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"true, ''", "false, ''", "true, unlogged", "false, unlogged"})
  void aPartitionAndASubscriptionThatDoNotSeeEachOtherAreBroughtTogether(
      boolean partitionIsBlind, String kind) {
    STREAM.sql("create table p (id int primary key, n int) partition by list (id)");
    String partition = "create " + kind + " table p0 partition of p default";
    String subscription =
        STREAM.expand(
            "insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name) values ('p', $stream, 'ALL', 'public', 'p')");
    try (Database blind = STREAM.connect()) {
      blind.script("begin isolation level repeatable read; select 1");
      // The renames move the catalog's row, so that the old snapshot is sure to meet both versions.
      STREAM.sql(
          partitionIsBlind
              ? subscription
              : partition + "; alter table p rename to q; alter table q rename to p");
      blind.script(
          (partitionIsBlind ? partition : subscription) + "; insert into p values (1); commit");
    }
    Wait.until(
        "the job to notice",
        () ->
            STREAM.is(
                "select relreplident = 'f' and relpersistence = 'p' or relhastriggers from pg_class where relname = 'p0'"));
    List<String> changes = STREAM.sql("update p set n = 2").changes();
    assertThat(changes).endsWith("UPDATE {'n':null,'id':1} {'n':2,'id':1}");
    if (kind.isEmpty()) {
      assertThat(changes).hasSize(2);
    } else {
      assertThat(problems(STREAM))
          .singleElement()
          .asString()
          .contains("may be missing", "unlogged");
      assertThat(STREAM.command("backfill", "p").succeeded().out()).contains("1 rows");
      assertThat(problems(STREAM)).isEmpty();
    }
  }

  @Test
  void whatCannotBeFollowedWithoutWaitingWarnsAndIsLeftToTheJob() throws Exception {
    STREAM
        .sql("create table vips as select 1 id")
        .subscribe("orders", "when_clause", "new.n in (select id from vips)");
    try (Database holder = STREAM.connect()) {
      holder.script("begin; lock table vips");
      assertThat(warnings("alter table orders alter n type bigint"))
          .singleElement()
          .asString()
          .contains("could not follow", "in the way");
      assertThat(problems(STREAM)).singleElement().asString().contains("yet to be followed");
    }
    Wait.until("the job to follow it", () -> problems(STREAM).isEmpty());
    assertThat(written(STREAM.sql("insert into orders values (1, 1), (2, 2)")))
        .containsExactly("orders 1");
  }

  @Test
  void anAlteredTypeAppliesFromItsCommitWhileTheJobIsDownAndTheTableIsBeingMigrated()
      throws Exception {
    try (TestStream stream = TestStream.installed()) {
      stream
          .sql(
              "create type mood as enum ('a', 'z'); create type pair as (x int); create table t (id int, m mood, p pair)")
          .subscribe("t", "capture", "wal", "when_clause", "new.m < 'z'");
      stream.sql("insert into t values (1, 'a', row(1))");
      Database migration = stream.connect();
      migration.script("begin; alter table t add n int not null default 0");
      stream.sql("alter type mood add value 'b' before 'z'; alter type pair add attribute y bool");
      migration.script("commit");
      assertThat(stream.sql("insert into t values (2, 'b', row(2, true))").start().events())
          .extracting(event -> event.get("new.p"))
          .containsExactly("{\"x\":1}", "{\"x\":2,\"y\":true}");
      stream.stop();
      assertThat(
              stream
                  .sql("insert into t values (3, 'b', row(3, false))")
                  .start()
                  .event()
                  .get("new.p.y"))
          .isEqualTo("false");
    }
  }

  @Test
  void aTableThatWasTakenOutOfThePublicationAndThenDroppedIsAGap() throws Exception {
    try (TestStream stream = TestStream.installed().withTable()) {
      stream
          .sql("alter publication pgstream_$stream drop table t")
          .sql("insert into t values (1)")
          .sql("drop table t")
          .command("run")
          .failedWithOneLine("has a gap", "was taken out");
      stream.command("recover").succeeded();
      assertThat(stream.start().events()).isEmpty();
    }
  }

  @Test
  void withNoSuperuserAWidenedColumnIsDeliveredAndTheOwnerMayFollowDdl() throws Exception {
    try (TestStream stream = new TestStream().withoutSuperuser().install()) {
      String owner = stream.name + "_owner";
      stream
          .sql(
              "reset role; create role %1$s; grant %1$s to %2$s; create table t (id int primary key, v varchar(5)); alter table t owner to %1$s; create table theirs (id int); alter table theirs owner to %2$s"
                  .formatted(owner, stream.name))
          .subscribe(
              "t",
              "when_clause",
              "coalesce(new.id, 0) * 2 > 2 and new.v = 'a'",
              "payload_extensions",
              SubscriptionSuite.extensions("next", "new.id + 1"))
          .subscribe("theirs");
      stream.sql(
          "alter table t alter id type bigint, alter v type text; insert into t values (1, 'a'), (5000000000, 'a'); alter table theirs rename to renamed");
      stream.sql(
          "set role "
              + owner
              + "; alter table t rename v to w; select pgstream.follow_ddl(null); reset role");
      assertThat(
              stream.texts(
                  "select table_name || ' ' || (problem is not null) from pgstream.subscription_status order by 1"))
          .containsExactly("t true", "theirs false");
      assertThat(stream.start().event().get("next")).isEqualTo("5000000001");
    }
  }

  /** Each is followed by a write to the table that the subscription should then be on. */
  private static final List<String> RANDOM_DDL =
      """
      alter table $t add c$n int default $n
      alter table $t add c$n mood default 'a'
      alter table $t add c$n int generated always as ($n) stored
      alter table $t drop if exists n
      alter table $t drop if exists n; alter table $t add n int
      alter table $t add if not exists n int; alter table $t alter n type bigint
      alter table $t add if not exists n int; alter table $t alter n type text
      alter type mood add value 'v$n'
      alter table $t replica identity nothing
      alter table $t disable trigger user
      alter table $t rename to t$n
      alter table $t rename to old$n; create table $t (id int, n int)
      drop table $t cascade; create table $t (id int, n int)
      drop table $t cascade; create unlogged table $t (id int, n int)
      drop table $t cascade; create table $t (id int, n int) partition by range (id); create table part$n partition of $t default
      """
          .lines()
          .toList();

  @ParameterizedTest
  @CsvSource({"true, auto, 60", "true, trigger, 40", "false, auto, 12"})
  void underRandomDdlEveryWriteIsDeliveredOrReported(
      boolean superuser, String capture, int statements) throws Exception {
    try (TestStream stream =
        (superuser ? new TestStream() : new TestStream().withoutSuperuser()).install().start()) {
      stream
          .sql("create type mood as enum ('a'); create table t (id int, n int)")
          .subscribe("t", "capture", capture, "when_clause", "new.n is null");
      Random random = new Random(Long.getLong("seed", 1));
      String table = "t";
      int delivered = 0;
      for (int n = 1; n <= statements; n++) {
        String ddl =
            RANDOM_DDL
                .get(random.nextInt(RANDOM_DDL.size()))
                .replace("$t", table)
                .replace("$n", String.valueOf(n));
        table = ddl.endsWith("rename to t" + n) ? "t" + n : table;
        String id = String.valueOf(n);
        List<Received> events =
            stream.sql(ddl).sql("insert into " + table + " (id) values (" + n + ")").events();
        assertThat(events)
            .as(ddl)
            .hasSizeLessThan(2)
            .allMatch(
                event -> id.equals(event.get("new.id")) || id.equals(event.get("payload.new.id")));
        if (superuser) {
          // With the event trigger nothing is lost, and a dead letter comes with its reason in the
          // status.
          assertThat(events).as(ddl).hasSize(1);
          assertThat(problems(stream).isEmpty())
              .as(ddl)
              .isEqualTo(events.get(0).topic().equals(stream.topic));
        } else {
          String name = table;
          Wait.until(
              "the job to notice " + ddl,
              () ->
                  stream.is(
                          "select relid = to_regclass(?) and table_name = ? from pgstream.subscriptions",
                          name,
                          name)
                      && (!events.isEmpty()
                          || stream.is(
                              "select problem like '%may be missing%' from pgstream.subscription_status")));
          stream.sql(
              "alter table "
                  + table
                  + " add if not exists n int; update pgstream.subscriptions set key = key");
        }
        delivered += events.stream().anyMatch(event -> event.topic().equals(stream.topic)) ? 1 : 0;
      }
      assertThat(delivered).isGreaterThan(statements / 3);
    }
  }
}
