package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.store.ReplicationSlot;
import io.pgstream.job.run.checkpoints.CheckpointFolder;
import io.pgstream.local.fixture.CheckpointFiles;
import io.pgstream.local.fixture.Metrics;
import io.pgstream.local.fixture.Outcome;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.WebUi;
import io.pgstream.local.fixture.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Upkeep by the running job, and the commands of an operator. */
class OperatingIT {
  @AutoClose final TestStream stream = TestStream.installed().withTable();

  @Test
  void aSecondRunIsRefusedAndTheFirstGoesOn() {
    stream.start().events();
    stream.command("run").failedWithOneLine("already running");
    assertThat(stream.sql("insert into t values (1)").events()).hasSize(1);
  }

  /** As {@code check} does, but often enough to meet Flink as it deletes one. */
  @Test
  void theCheckpointsOfARunningJobCanBeExamined() {
    stream.start().events();
    CheckpointFiles files = CheckpointFiles.of(stream);
    CheckpointFolder folder = files.folder();
    long end = files.last() + 15;
    Wait.until(
        "more checkpoints",
        () -> {
          stream.sql("insert into t select coalesce(max(id), 0) + 1 from t");
          for (int i = 0; i < 100; i++) {
            assertThatCode(folder::latest).doesNotThrowAnyException();
          }
          return files.last() >= end;
        });
    stream.command("check").succeeded();
  }

  @Test
  void theSlotFollowsWritesInAnotherDatabase() throws Exception {
    stream.start();
    try (TestStream other = new TestStream()) {
      String end =
          other
              .sql("create table busy as select generate_series(1, 10000)")
              .text("select pg_current_wal_lsn()");
      Wait.until(
          "the slot",
          () ->
              !Lsn.parse(end)
                  .isAfter(
                      ReplicationSlot.find(stream.database(), stream.id)
                          .orElseThrow()
                          .confirmed()));
    }
  }

  @Test
  void oldEventsGoOnlyOnceDeliveredAndReplaySendsStoredOnesAgain() {
    String store =
        "insert into pgstream.events (payload, stream_id, created_at, ring) values (?::jsonb, $stream, now() - ?::interval, (extract(epoch from now()) / 86400 + ?)::bigint % 32) returning id";
    stream.text(store, "1", "8 days", 10);
    String recent = stream.text(store, "2", "6 days", 12);
    String stored =
        "select payload from pgstream.events where jsonb_typeof(payload) = 'number' order by 1";
    assertThat(stream.sql("select pgstream.clean_events()").texts(stored))
        .containsExactly("1", "2");

    stream.start();
    Wait.until(
        "the old row to go",
        () -> {
          stream.events();
          return stream.sql("select pgstream.clean_events()").texts(stored).equals(List.of("2"));
        });
    stream
        .command(
            "replay",
            "--from",
            "2000-01-01",
            "--to",
            stream.text("select now() - interval '1 day'"))
        .succeeded();
    assertThat(stream.event().id()).isEqualTo(recent);
  }

  @Test
  void checkAndStatusTellOfTheStreamAndUninstallRemovesIt() {
    stream.sql("create table u (id int)").subscribe("u", "capture", "trigger");
    assertThat(stream.command("check").succeeded().out())
        .contains("ok      wal level", "ok      checkpoint directory")
        .doesNotContain("FAILED");
    assertThat(stream.command("status").succeeded().out())
        .contains("running: false", "subscriptions: 2", "t  public.t  ALL  wal");
    Outcome damaged =
        stream.sql("select pg_drop_replication_slot('pgstream_$stream')").command("check");
    assertThat(damaged.exitCode() + damaged.out())
        .startsWith("1")
        .contains("FAILED  slot and publication", "recover");

    stream.command("recover").succeeded();
    stream.command("uninstall").succeeded();
    assertThat(
            stream.texts(
                """
                select slot_name::text from pg_replication_slots where database = current_database() union all select pubname from pg_publication
                union all select tgname from pg_trigger where tgrelid = 'u'::regclass union all select relname from pg_class where relname = 't' and relreplident <> 'd'
                """))
        .isEmpty();
    assertThat(
            stream
                .sql("drop schema pgstream cascade; drop table t")
                .install()
                .withTable()
                .start()
                .sql("insert into t values (1)")
                .events())
        .hasSize(1);
  }

  @Test
  void anOldEventGoesWhileAWriterIsOpenAndAReaderOnlyDelaysIt() {
    stream.sql(
        "insert into pgstream.events (payload, stream_id, created_at, ring) values ('1', $stream, now() - interval '8 days', (extract(epoch from now()) / 86400 + 10)::bigint % 32)");
    Database reader = stream.connect();
    reader.script("begin; select from pgstream.events");
    stream.start();
    Wait.until(
        "delivery",
        () ->
            stream.events() != null
                && stream.is(
                    "select pg_visible_in_snapshot(xid, delivered_snapshot) from pgstream.events, pgstream.streams where payload = '1'"));
    String kept = "select exists (select from pgstream.events where payload = '1')";
    assertThat(stream.sql("select pgstream.clean_events()").is(kept)).isTrue();
    reader.script(
        stream.expand(
            "commit; begin; insert into pgstream.events (payload, stream_id) values ('2', $stream)"));
    Wait.until("the row to go", () -> !stream.sql("select pgstream.clean_events()").is(kept));
    reader.script("commit");
    assertThat(stream.event().value()).isEqualTo("2");
  }

  @Test
  void aFrozenJobThatWakesAfterAnotherTookOverSaysSoAndTouchesNothingOfItsSuccessors()
      throws Exception {
    Workload load = stream.closes(new Workload(stream, 3));
    Program frozen = stream.closes(Program.pgstream("run", "--config", stream.configFile()));
    List<Received> events = new ArrayList<>(stream.next(500));
    frozen.signal("STOP");
    // As the server does once its keepalives go unanswered.
    stream.sql(
        "select pg_terminate_backend(pid) from (select active_pid from pg_replication_slots where slot_name = 'pgstream_$stream' union select pid from pg_locks where locktype = 'advisory' and database = (select oid from pg_database where datname = current_database())) held (pid)");
    // Its only checkpoint has the number that the frozen job will use next.
    Program successor =
        stream
            .flink("execution.checkpointing.interval", "10min")
            .flink("execution.checkpointing.min-pause", "10min")
            .spawn();
    CheckpointFiles files = CheckpointFiles.of(stream);
    WebUi.of(successor).takeCheckpoint();
    Path latest = files.latest();
    byte[] metadata = Files.readAllBytes(latest.resolve("_metadata"));

    frozen.signal("CONT");
    assertThat(frozen.exitCode()).isEqualTo(1);
    assertThat(frozen.err()).contains("This job was replaced").doesNotContain("recover");
    stream.kill();

    assertThat(latest.resolve("_metadata")).hasBinaryContent(metadata);
    assertThat(files.latest()).isEqualTo(latest);
    load.close();
    stream
        .flink("execution.checkpointing.interval", "100ms")
        .flink("execution.checkpointing.min-pause", "0s");
    events.addAll(stream.start().events());
    load.verify(events);
    stream.stop();
    assertThat(files.root().toFile().list()).as("one run's folder, and .home").hasSize(2);
  }

  @Test
  void theLogThatAnOpenTransactionHoldsHasAMetricOfItsOwn() {
    stream.start().connect().script("begin; insert into t values (1)");
    stream
        .sql("create table filler as select repeat('x', 1000) from generate_series(1, 5000)")
        .awaitAcknowledged();
    Wait.until(
        "the metrics",
        () ->
            Metrics.of(stream.run(), "Source__Postgres_log.walHeldBytes")
                    - Metrics.of(stream.run(), "Source__Postgres_log.slotLagBytes")
                > 5_000_000);
  }

  @Test
  void theWatermarkOfAnIdleStreamLagsAndNeverLeads() throws Exception {
    stream.start().events();
    Wait.until(
        "a quiet spell",
        () -> Metrics.of(stream.run(), "Source__Postgres_log.sourceIdleTime") > 2500);
    assertThat(Metrics.of(stream.run(), "Source__Postgres_log.watermarkLag")).isPositive();
  }

  @Test
  void anAcknowledgementThatStallsShowsInAMetricAndInStatus() {
    stream.start().awaitAcknowledged();
    stream.sql(
        """
        create function swallow() returns trigger language plpgsql as 'begin return case when new.run_started_at < old.run_started_at then new end; end';
        create trigger swallow before update on pgstream.streams for each row execute function swallow();
        """);
    Wait.until(
        "the metric",
        () ->
            stream.events() != null
                && Metrics.of(stream.run(), "Source__Postgres_log.unacknowledgedMs") > 3000);
    assertThat(stream.command("status").out()).contains("stalled: -");
    stream.sql(
        "update pgstream.streams set run_started_at = now() - interval '1 hour', delivered_at = now() - interval '2 minutes'");
    assertThat(stream.command("status").out())
        .contains("stalled: nothing has been acknowledged for 00:02");
  }
}
