package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.postgres.store.ReplicationSlot;
import io.pgstream.local.fixture.Needs;
import io.pgstream.local.fixture.Outcome;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TransactionState;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies of the database: dumps, base backups, branches and pg_upgrade. */
@Tag(Servers.DEPLOYMENT)
class CopiesIT {
  enum Copied {
    BY_DUMP,
    BY_BASE_BACKUP,
    WITH_ITS_SLOT
  }

  @AutoClose final LocalPostgres original = LocalPostgres.start();
  @AutoClose LocalPostgres copy;
  private final TestStream stream =
      new TestStream(original, Servers.KAFKA.brokers(), 1).install().withTable();

  CopiesIT() throws Exception {}

  @AfterEach
  void closeTheStream() throws Exception {
    stream.close();
  }

  private void restoreADump(String... options) throws Exception {
    Needs.tool("pg_dump", original.has("pg_dump"));
    original.client("pg_dump", "-Fc", "-f", "dump", stream.name);
    copy = original.lookalike();
    copy.client("createdb", stream.name);
    copy.client(
        "pg_restore",
        Stream.concat(
                Stream.of(options),
                Stream.of("-d", stream.name, original.folder().resolve("dump").toString()))
            .toArray(String[]::new));
  }

  private TestStream staging(Copied how) throws Exception {
    if (how == Copied.BY_DUMP) {
      restoreADump("-1");
    } else {
      original.stop();
      copy = original.copy();
      original.resume();
      copy.resume();
      stream.reconnect();
    }
    TestStream staging = twin();
    return how == Copied.BY_BASE_BACKUP
        ? staging.sql("select pg_drop_replication_slot('pgstream_1')")
        : staging;
  }

  /** It may write only the topics that begin with its own name. */
  private TestStream twin() {
    TestStream twin = stream.closes(stream.twinIn(copy));
    return twin.set("kafka", "allowed-topics", twin.name + "\\..*");
  }

  @ParameterizedTest
  @EnumSource(Copied.class)
  void aCopyWritesNoTopicOfTheOriginals(Copied how) throws Exception {
    stream
        .sql(
            "update pgstream.subscriptions set format = 'row', metadata = '{\"topic\": \"$topic.rows\"}'; insert into t values (1)")
        .start()
        .awaitAcknowledged();
    stream.stop();
    TestStream staging = staging(how).without("kafka");
    staging.set("kafka", "brokers", Servers.KAFKA.brokers()).set("kafka", "topic", staging.topic);
    if (how != Copied.WITH_ITS_SLOT) {
      assertThat(staging.command("recover").succeeded().out()).contains("is a copy");
    }
    assertThatThrownBy(staging::start)
        .hasMessageContainingAll(
            "is a copy", "kafka.topic-prefix", "kafka.allowed-topics", "recover --replace");
    staging.set("kafka", "topic-prefix", staging.name + ".");
    if (how == Copied.WITH_ITS_SLOT) {
      staging.command("recover").succeeded();
    }
    assertThat(staging.start().sql("insert into t values (2)").events())
        .extracting(Received::topic)
        .contains(staging.name + "." + stream.name + ".rows");
    staging.command("verify", "t", "--repair");
    assertThat(stream.consumers().catchUp()).isEmpty();
    staging.stop();
    // It stays a copy, though it now has a slot and has run.
    assertThatThrownBy(staging.set("kafka", "topic-prefix", "")::start)
        .hasMessageContaining("is a copy");
  }

  @Test
  void aNewStreamInACopyOnTheSameServerIsACopyToo() throws Exception {
    Needs.tool("pg_dump", original.has("pg_dump"));
    stream.start().events();
    TestStream staging = stream.closes(new TestStream(original, Servers.KAFKA.brokers(), 2));
    original.client("pg_dump", "-Fc", "-f", "dump", stream.name);
    original.client("pg_restore", "-1", "-d", staging.name, "dump");
    assertThat(staging.set("stream", "id", 1).command("recover").err())
        .contains("choose another stream.id");
    staging.set("stream", "id", 2).install().sql("update pgstream.subscriptions set stream_id = 2");
    assertThatThrownBy(staging::start).hasMessageContaining("is a copy");
    staging
        .set("kafka", "topic-prefix", staging.name + ".")
        .start()
        .sql("insert into t values (1)");
    assertThat(staging.events())
        .extracting(Received::topic)
        .containsOnly(staging.name + "." + staging.topic);
    assertThat(stream.sql("insert into t values (2)").events()).hasSize(1);
  }

  @Test
  void aRestoredDumpTakesTheOriginalsPlaceOnceItSaysSo() throws Exception {
    stream.start().events();
    stream.stop();
    restoreADump("-1");
    stream
        .moveTo(copy)
        .set("postgres", "url", copy.url(stream.name))
        .command("recover")
        .succeeded();
    assertThatThrownBy(stream::start).hasMessageContaining("recover --replace");
    stream.command("recover", "--replace").succeeded();
    assertThat(stream.start().sql("insert into t values (1)").events())
        .extracting(Received::topic)
        .containsOnly(stream.topic);
    stream.stop();
    stream.command("recover").succeeded();
    stream.start().events();
  }

  private void openATransaction() {
    stream
        .flink("execution.checkpointing.interval", "10min")
        .flink("execution.checkpointing.min-pause", "10min")
        .start();
    stream.sql("insert into t select generate_series(1, 100)").awaitOpenTransactions(1);
  }

  private void assertTheOriginalIsWhole() throws Exception {
    assertThat(stream.transactions()).anyMatch(found -> found.state() == TransactionState.ONGOING);
    stream.stop();
    assertThat(stream.consumers().catchUp()).filteredOn(event -> event.key() != null).hasSize(100);
  }

  @ParameterizedTest
  @EnumSource(Copied.class)
  void nothingThatIsRunOnACopyTouchesTheOriginalsTransactions(Copied how) throws Exception {
    TestStream staging = staging(how);
    openATransaction();
    if (how == Copied.WITH_ITS_SLOT) {
      staging.start().events();
      staging.stop();
    }
    staging.command("recover").succeeded();
    assertThat(staging.start().sql("insert into t values (0)").events())
        .extracting(Received::key)
        .contains("{\"id\":0}");
    staging.stop();
    // Now with nothing but the address changed in the original's config file.
    staging
        .set("kafka", "topic", stream.topic)
        .flink("execution.checkpointing.dir", stream.checkpoints.toUri());
    staging.command("run").failedWithOneLine("is a copy", "another kafka.topic");
    staging
        .set("kafka", "topic-prefix", "staging.")
        .command("run")
        .failedWithOneLine("are in use", "execution.checkpointing.dir");
    staging.set("kafka", "topic-prefix", "");
    assertThat(staging.command("recover").succeeded().out())
        .contains("Left open", "Left the checkpoints");
    staging.command("uninstall").succeeded();
    assertTheOriginalIsWhole();
  }

  @Test
  void aCopyLeavesTheCheckpointsOfAStoppedOriginalAlone() throws Exception {
    stream.start().events();
    stream.stop();
    TestStream staging =
        staging(Copied.BY_DUMP).flink("execution.checkpointing.dir", stream.checkpoints.toUri());
    assertThat(staging.command("recover").succeeded().out()).contains("Left the checkpoints");
    assertThat(staging.start().sql("insert into t values (1)").events())
        .extracting(Received::key)
        .contains("{\"id\":1}");
    staging.stop();
    assertThat(stream.start().sql("insert into t values (2)").event().get("new.id")).isEqualTo("2");
  }

  @Test
  void aBranchThatHasTheOriginalsCheckpointLeavesItsTransactionsAlone() throws Exception {
    stream.start().events();
    stream.stop();
    TestStream staging = staging(Copied.WITH_ITS_SLOT);
    org.apache.commons.io.FileUtils.copyDirectory(
        stream.checkpoints.toFile(), staging.checkpoints.toFile());
    staging.start().events();
    staging.stop();
    openATransaction();
    staging.start().events();
    staging.stop();
    assertTheOriginalIsWhole();
  }

  @Test
  void aPromotedStandbyAtAnotherAddressEndsTheKilledJobsTransactionAndGoesOn() throws Exception {
    stream.start().events();
    stream.stop();
    stream
        .flink("execution.checkpointing.interval", "10min")
        .flink("execution.checkpointing.min-pause", "10min")
        .spawn();
    stream.sql("insert into t values (1)").awaitOpenTransactions(1);
    stream.kill();
    original.stop();
    copy = original.copy();
    copy.write("data/standby.signal", "");
    copy.resume();
    stream.moveTo(copy).sql("select pg_promote()").set("postgres", "url", copy.url(stream.name));
    stream
        .flink("execution.checkpointing.interval", "50ms")
        .flink("execution.checkpointing.min-pause", "0s");
    assertThat(stream.start().sql("insert into t values (2)").events())
        .extracting(event -> event.get("new.id"))
        .containsExactly("1", "2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--single-transaction", "--jobs=4"})
  void aDumpRestoresAndGivesAnIndexItsIdentityBack(String option) throws Exception {
    stream
        .sql(
            """
        create table u (id int not null); create unique index u_key on u (id); alter table u replica identity using index u_key;
        create table p (id int) partition by list (id); create table p0 partition of p default;
        create table gone (id int)
        """)
        .subscribe("u")
        .subscribe("p", "when_clause", "random() < 2")
        .subscribe("gone")
        .sql("drop table gone");
    restoreADump(option, "--exit-on-error");
    TestStream restored = twin();
    restored.command("recover").succeeded();
    assertThat(restored.start().sql("insert into p values (1)").events())
        .extracting(Received::change)
        .containsExactly("INSERT null {'id':1}");
    assertThat(
            restored
                .sql("delete from pgstream.subscriptions")
                .texts("select indexrelid::regclass from pg_index where indisreplident"))
        .containsExactly("u_key");
  }

  @Test
  void aPreparedUpgradeLosesNothingAndBackfillsOnlyWhatWasWrittenAfterAll() throws Exception {
    Needs.tool("pg_upgrade", original.has("pg_upgrade"));
    stream.sql("create table careless (id int primary key)").subscribe("careless").start();
    List<Received> events =
        new ArrayList<>(
            stream
                .sql(
                    "insert into t values (1); insert into pgstream.events (payload, stream_id) values ('\"stored\"', 1)")
                .events());
    CompletableFuture<Outcome> preparing =
        CompletableFuture.supplyAsync(() -> stream.command("prepare-upgrade"));
    // Each marker makes the job acknowledge, which it would otherwise do only every ten seconds.
    Wait.until("the preparation", () -> !events.addAll(stream.events()) && preparing.isDone());
    preparing.get().succeeded();
    stream.stop();
    stream.sql("insert into careless values (1)");
    Wait.until(
        "the slot to be free",
        () -> !ReplicationSlot.find(stream.database(), 1).orElseThrow().active());
    stream.sql("select pg_drop_replication_slot('pgstream_1')");
    copy = original.lookalike();
    original.stop();
    copy.stop();
    copy.upgradeFrom(original);
    copy.resume();

    stream.moveTo(copy).set("postgres", "url", copy.url(stream.name));
    assertThat(stream.command("recover").succeeded().out()).contains("are backfilled: careless.");
    stream.start().sql("delete from t");
    Wait.until("the backfill", () -> stream.is("select state = 'done' from pgstream.backfills"));
    events.addAll(stream.events());
    assertThat(events)
        .extracting(
            event ->
                event.key() == null
                    ? event.value()
                    : event.get("tg_name") + " " + event.get("tg_op"))
        .containsExactlyInAnyOrder("t INSERT", "\"stored\"", "careless INSERT", "t DELETE");
    assertThat(stream.texts("select tgname from pg_trigger where tgrelid = 't'::regclass"))
        .isEmpty();
  }
}
