package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.postgres.Slot;
import io.pgstream.job.postgres.StreamRow;
import io.pgstream.job.sink.EventSink;
import io.pgstream.job.submit.Submission;
import io.pgstream.local.fixture.Outcome;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.util.FileUtils;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults injected into real servers: what heals, what stops, and what repairs it. */
class FaultsIT {
  @AutoClose final TestStream stream = withTable(TestStream.installed());

  private static TestStream withTable(TestStream stream) {
    return stream.sql("create table t (id int primary key, v text)").subscribe("t");
  }

  private void publish(String payload, String metadata) {
    stream.texts(
        "insert into pgstream.events (payload, metadata, stream_id) values (?::jsonb, ?::jsonb, $stream) returning id",
        payload,
        stream.expand(metadata));
  }

  @Test
  void whatCannotBeDeliveredIsADeadLetterAndTheStreamGoesOn() throws Exception {
    Servers.ADMIN
        .createTopics(
            List.of(
                new NewTopic(stream.name + ".small", 1, (short) 1)
                    .configs(Map.of("max.message.bytes", "2000"))))
        .all()
        .get();
    publish("\"" + "ö".repeat(1500) + "\"", "{\"topic\": \"$topic.small\"}");
    publish("2", "{\"topic\": \"no spaces\"}");
    publish("3", "{\"topic\": \"__consumer_offsets\"}");
    publish("4", "{\"headers\": []}");
    publish("[".repeat(5000) + "]".repeat(5000), "{}");
    List<Received> events =
        stream.sql("insert into t values (1, repeat('x', 64 << 20))").start().events();
    assertThat(events)
        .filteredOn(event -> event.topic().equals(stream.topic))
        .extracting(event -> event.value().length())
        .containsExactly(10_000);
    List<Received> letters =
        events.stream().filter(event -> event.topic().endsWith(".dead-letters")).toList();
    assertThat(letters)
        .extracting(letter -> letter.get("reason").replaceAll("is \\d+ bytes", "is N bytes"))
        .containsExactly(
            "it is N bytes, and its topic takes at most 2000",
            "its topic's name is illegal, or is kept for Kafka's own use",
            "its topic's name is illegal, or is kept for Kafka's own use",
            "metadata.headers is not a JSON object",
            "it is N bytes, and its topic takes at most 1048588");
    assertThat(letters.get(4).get("key") + letters.get(4).get("payload_start").substring(0, 14))
        .isEqualTo("{\"id\":1}{\"tg_name\":\"t\"");
    assertThat(
            Json.parse(stream.command("status", "--json").succeeded().out())
                .get("dead_letters")
                .text())
        .isEqualTo("5");
  }

  @Test
  void aSecondRunIsRefusedAndTheFirstGoesOn() {
    stream.start().events();
    stream.command("run").failedWithOneLine("already running");
    assertThat(stream.sql("insert into t values (1)").events()).hasSize(1);
  }

  @Test
  void outagesOfPostgresAndKafkaHeal() throws Exception {
    try (LocalPostgres postgres = LocalPostgres.start();
        LocalKafka kafka = LocalKafka.start();
        TestStream own =
            withTable(new TestStream(postgres, kafka.brokers(), 1).install()).start()) {
      List<Received> events = new ArrayList<>(own.sql("insert into t values (1)").events());
      kafka.halt();
      own.sql("insert into t values (2)");
      postgres.halt();
      postgres.resume();
      own.reconnect().sql("insert into t values (3)");
      kafka.resume();
      events.addAll(own.events());
      assertThat(events).extracting(event -> event.get("new.id")).containsExactly("1", "2", "3");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          select pg_drop_replication_slot('pgstream_$stream')                          | is missing
          select pg_replication_slot_advance('pgstream_$stream', pg_current_wal_lsn()) | recreated or moved
          alter publication pgstream_$stream drop table t                              | public.t was taken out
          alter publication pgstream_$stream set (publish = 'delete')                  | altered or recreated
          """)
  void aDamagedSlotOrPublicationStopsTheJobAndRecoverRepairsIt(String damage, String finding) {
    stream.start().events();
    stream.stop();
    Database open = stream.connect();
    open.script(
        stream.expand(
            "begin; insert into pgstream.events (payload, stream_id) values ('\"open at the gap\"', $stream)"));
    stream.sql(
        "insert into t values (1); insert into pgstream.events (payload, stream_id) values ('\"stored\"', $stream)");
    Wait.until(
        "the slot to be free",
        () -> !Slot.find(stream.database(), stream.id).orElseThrow().active());
    stream.sql(damage);
    open.script("commit");
    stream.command("run").failedWithOneLine("has a gap", finding, "pgstream recover");

    assertThat(stream.command("recover").succeeded().out()).contains(finding, "cannot be had back");
    stream.start();
    Wait.until("the backfill", () -> stream.is("select state = 'done' from pgstream.backfills"));
    assertThat(stream.sql("insert into t values (2)").events())
        .extracting(event -> event.key() == null ? event.value() : event.key())
        .containsExactlyInAnyOrder("\"open at the gap\"", "\"stored\"", "{\"id\":1}", "{\"id\":2}");
  }

  @Test
  void lostCheckpointsAreNoticedAndTheSlotGivesTheRest() throws Exception {
    stream.start().sql("insert into t values (1)").awaitAcknowledged();
    stream.stop();
    FileUtils.deleteDirectory(stream.checkpoints.toFile());
    stream
        .sql("insert into t values (2)")
        .command("run")
        .failedWithOneLine("no checkpoint", "pgstream recover");
    assertThat(stream.command("recover").succeeded().out()).contains("Nothing is lost");
    assertThat(stream.start().changes()).containsExactly("INSERT null {'v':null,'id':2}");
  }

  /**
   * The checkpoint holds a transaction that is not yet committed, as after a kill at that moment.
   */
  @Test
  void aKafkaTransactionThatEndedBeforeItsCommitIsAGapAndOneThatCommittedIsNot() throws Exception {
    Run run = Run.of(stream.config().postgres(), StreamRow.require(stream.database(), stream.id));
    KafkaConfig kafka = Submission.reach(stream.config().kafka());
    for (boolean committed : List.of(true, false)) {
      String id = run.transactionalIdPrefix() + "-0-" + (committed ? 0 : 1);
      Properties settings = kafka.producer();
      Stream.of("key", "value")
          .forEach(
              side ->
                  settings.put(
                      side + ".serializer",
                      org.apache.kafka.common.serialization.ByteArraySerializer.class));
      try (var producer =
              new org.apache.flink.connector.kafka.sink.internal.FlinkKafkaInternalProducer<
                  byte[], byte[]>(settings, id);
          Committer<KafkaCommittable> committer =
              EventSink.of(kafka, run).createCommitter(context())) {
        producer.initTransactions();
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(stream.topic, new byte[0]), null).get();
        var request =
            new org.apache.flink.api.connector.sink2.mocks.MockCommitRequest<>(
                new KafkaCommittable(producer.getProducerId(), producer.getEpoch(), id, null));
        if (committed) {
          producer.commitTransaction();
          committer.commit(List.of(request));
        } else {
          producer.abortTransaction();
          assertThatThrownBy(() -> committer.commit(List.of(request)))
              .rootCause()
              .hasMessageContaining("expired or was aborted")
              .hasMessageContaining("recover");
        }
      }
    }
  }

  private static CommitterInitContext context() {
    var task = new org.apache.flink.api.common.TaskInfoImpl("sink", 1, 0, 1, 0);
    return (CommitterInitContext)
        java.lang.reflect.Proxy.newProxyInstance(
            FaultsIT.class.getClassLoader(),
            new Class<?>[] {CommitterInitContext.class},
            (proxy, method, arguments) -> task);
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
                  .isAfter(Slot.find(stream.database(), stream.id).orElseThrow().confirmed()));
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
            withTable(stream.sql("drop schema pgstream cascade; drop table t").install())
                .start()
                .sql("insert into t values (1)")
                .events())
        .hasSize(1);
  }
}
