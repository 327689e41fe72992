package io.pgstream.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Folded;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A SQL job's changelog tables stay equal to Postgres's, or the job says why not. */
class ChangelogIT {
  static final String CATALOG = "CREATE CATALOG shop WITH ('type' = 'pgstream');\n";
  private static final String USERS =
      Folded.sink("u", "id INT, email STRING")
          + "INSERT INTO u SELECT id, email FROM shop.public.users;\n";
  static final String JOIN =
      Folded.sink("j", "id INT, email STRING")
          + "INSERT INTO j SELECT o.id, u.email FROM shop.public.orders o JOIN shop.public.users u ON u.id = o.user_id;\n";
  static final String JOINED = "select o.id, email from orders o join users u on u.id = user_id";

  @AutoClose
  final TestStream stream =
      new TestStream()
          .sql(FlinkSqlIT.SHOP)
          .sql(
              "insert into users values (1, 'a'), (2, 'b'); insert into orders values (5, 1, 'new', 1)");

  private final Folded topics = new Folded(stream);

  private TestStream start(String script) throws IOException {
    return stream.startSql(script, Map.of());
  }

  /** The sink shows rows earlier, when a failure would still leave the job with no state. */
  private void awaitTheBackfillsCheckpoint() {
    Wait.until("the backfill", () -> stream.is("select state = 'done' from pgstream.backfills"));
  }

  @Test
  void aJobWithNoStateStartsWithTheExistingRowsAndNeedsNoRecovery() throws Exception {
    start(CATALOG + USERS);
    awaitTheBackfillsCheckpoint();
    stream.stop();
    stream
        .sql("delete from users where id = 1; insert into users values (3, 'c')")
        .flink("execution.checkpointing.dir", stream.checkpoints.resolve("empty").toUri());
    start(CATALOG + USERS.replace(" u ", " v ").replace("$topic.u", "$topic.v"));
    topics.awaitEqualTo("v", "table users");
    stream.stop();
    // The first job's state has missed the delete.
    stream.flink("execution.checkpointing.dir", stream.checkpoints.toUri());
    assertThat(start(CATALOG + USERS).failure()).contains("has a gap");
  }

  @Test
  void aRenamedColumnStopsTheJobByNameAndItGoesOnOnceTheScriptAgrees() throws Exception {
    start(CATALOG + USERS);
    topics.awaitEqualTo("u", "table users");
    awaitTheBackfillsCheckpoint();
    stream.sql(
        "begin; insert into users values (3, 'c'); delete from users where id = 2; alter table users rename email to mail; update users set mail = 'z' where id = 1; commit");
    assertThat(stream.failure()).contains("public.users", "\"email\"");
    assertThat(stream.consumers().catchUp())
        .noneMatch(event -> String.valueOf(event.value()).contains("\"email\":null"));
    // The changes from before the rename now lack the declared column.
    start(CATALOG + USERS.replace("id, email FROM", "id, mail FROM"));
    topics.awaitEqualTo("u", "select id, mail as email from users");
  }

  @Test
  void aColumnThatAnEventTableLosesIsNeverANullAlsoAfterARestart() throws Exception {
    String script =
        """
        CREATE TABLE e (`new` ROW<id INT, email STRING, status STRING>) WITH ('connector' = 'pgstream', 'tables' = 'users, orders');
        CREATE TABLE o (payload STRING) WITH ('connector' = 'pgstream-kafka');
        INSERT INTO o SELECT COALESCE(`new`.email, `new`.status, 'NULL') FROM e;
        """;
    start(script)
        .sql("update users set email = 'c' where id = 1; update orders set status = 'paid'");
    assertThat(stream.next(2)).extracting(Received::value).containsExactly("c", "paid");
    stream.stop();
    stream.sql("alter table users rename email to mail; update users set mail = 'd'");
    assertThat(start(script).failure()).contains("public.users", "\"email\"");
  }

  @Test
  void aTruncateStopsTheJobUnlessItIsToldToKeepTheRows() throws Exception {
    start(CATALOG + USERS);
    topics.awaitEqualTo("u", "table users");
    awaitTheBackfillsCheckpoint();
    stream.sql(
        "create table kept as table users; truncate users; insert into users values (3, 'c')");
    assertThat(stream.failure()).contains("public.users was truncated", "scan.truncate");
    start(CATALOG.replace("'type'", "'scan.truncate' = 'ignore', 'type'") + USERS);
    topics.awaitEqualTo("u", "table kept union table users");
  }

  @Test
  void aTruncateOfOnePartitionStopsItToo() throws Exception {
    stream.sql(
        "create table p (id int primary key) partition by list (id); create table p1 partition of p for values in (1); create table p2 partition of p for values in (2)");
    start(CATALOG + Folded.sink("s", "id INT") + "INSERT INTO s SELECT * FROM shop.public.p");
    stream.sql(
        "alter table p detach partition p2; truncate p2; create table p3 partition of p for values in (3); insert into p values (1), (3)");
    topics.awaitEqualTo("s", "table p");
    assertThat(stream.sql("truncate p3").failure()).contains("public.p was truncated");
    stream.command("uninstall").succeeded();
    assertThat(stream.texts("select tgname from pg_trigger where tgname ~ '^!pgstream'")).isEmpty();
  }

  @Test
  @Tag(Servers.DEPLOYMENT)
  void anAddedTableIsBackfilledAndAJoinKeepsItsStateUntilItIsEdited() throws Exception {
    String outbox =
        Folded.sink("x", "id STRING, `type` STRING")
            + "INSERT INTO x SELECT id, `type` FROM shop.public.outbox;\n";
    start(CATALOG + JOIN);
    topics.awaitEqualTo("j", JOINED);
    Wait.until(
        "the backfills",
        () -> stream.is("select bool_and(state = 'done') from pgstream.backfills"));
    stream.stop();
    String backfills = "select id from pgstream.backfills where table_name <> 'outbox' order by 1";
    List<String> before = stream.texts(backfills);
    stream.sql(
        "insert into outbox (id, type) values (gen_random_uuid(), 'Paid'); insert into orders values (6, 2, 'new', 1)");
    start(CATALOG + outbox + JOIN);
    topics.awaitEqualTo("x", "select id, type from outbox");
    topics.awaitEqualTo("j", JOINED);
    assertThat(stream.texts(backfills)).isEqualTo(before);
    assertThat(stream.slots()).containsExactly("pgstream_" + stream.id);
    stream.stop();
    // A second reader of the users cannot take its rows from the join's state.
    assertThat(start(CATALOG + JOIN + USERS).failure()).contains("has no place for");
    stream.flink("execution.state-recovery.ignore-unclaimed-state", true);
    start(CATALOG + JOIN + USERS).sql("insert into orders values (7, 2, 'new', 1)");
    topics.awaitEqualTo("u", "table users");
    topics.awaitEqualTo("j", JOINED);
    assertThat(stream.text("select relreplident from pg_class where relname = 'outbox'"))
        .isEqualTo("d");
  }

  @Test
  void inParallelEachKeyKeepsItsOrderAndAnUnusedValueIsNotConverted() throws Exception {
    stream
        .flink("parallelism.default", 3)
        .sql("insert into orders select i, 1, 'new', 'NaN' from generate_series(10, 200) i");
    start(
        CATALOG.replace("'type'", "'scan.order' = 'key', 'type'")
            + Folded.sink("s", "id INT, status STRING")
            + "INSERT INTO s SELECT id, status FROM shop.public.orders");
    stream.sql(
        "update orders set id = -id, status = 'moved'; update orders set id = -id, status = 'back' where id % 3 <> 0; delete from orders where id % 5 = 0;"
            .repeat(3));
    topics.awaitEqualTo("s", "select id, status from orders");
    String jobs = stream.run().webUi() + "/jobs/" + stream.run().jobId();
    try (InputStream page = URI.create(jobs).toURL().openStream()) {
      assertThat(Json.parse(new String(page.readAllBytes(), UTF_8)).get("vertices").items())
          .filteredOn(vertex -> vertex.get("name").text().contains("orders"))
          .extracting(vertex -> vertex.get("parallelism").text())
          .containsExactly("3");
    }
  }

  @Test
  void commandsActOnAllOfAScriptsStreamsAndAPlainStreamOfItsIdKeepsItsEvents() throws Exception {
    stream.install().withTable().sql("insert into t values (1)");
    start(
        CATALOG
            + USERS
            + Folded.sink("s", "id INT")
            + """
        CREATE TABLE o (id INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'pgstream-cdc', 'stream.id' = '9$stream', 'table' = 'orders');
        INSERT INTO s SELECT * FROM o""");
    topics.awaitEqualTo("u", "table users");
    topics.awaitEqualTo("s", "select id from orders");
    stream.stop();
    assertThat(stream.start().changes()).containsExactly("INSERT null {'v':null,'id':1}");
    stream.stop();
    assertThat(
            Json.parse(stream.command("status", "--json").succeeded().out())
                .get("other_streams")
                .items())
        .hasSize(2);
    Wait.until(
        "the slot to be free",
        () ->
            !stream.is(
                "select active from pg_replication_slots where slot_name = 'pgstream_9$stream'"));
    stream.sql("select pg_drop_replication_slot('pgstream_9$stream')");
    assertThat(stream.command("check").out())
        .contains("FAILED  slot and publication of stream 9" + stream.id);
    stream.command("recover").succeeded();
    stream.command("check").succeeded();
    stream.command("uninstall").succeeded();
    assertThat(stream.slots()).isEmpty();
  }
}
