package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Relay;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The job dies between a checkpoint and its commit, and is away past the transaction timeout. */
@Tag(Servers.DEPLOYMENT)
class KafkaGapsIT {
  private static final String SCRIPT =
      """
      CREATE TABLE events (payload STRING METADATA VIRTUAL, id STRING METADATA VIRTUAL, tg_op STRING) WITH ('connector' = 'pgstream');
      CREATE TABLE outgoing (payload STRING, id STRING METADATA) WITH ('connector' = 'pgstream-kafka');
      INSERT INTO outgoing SELECT payload, id FROM events;
      """;

  @AutoClose static Relay relay;
  @AutoClose static LocalKafka kafka;
  @AutoClose static Admin admin;

  @AutoClose
  final TestStream stream =
      new TestStream(Servers.POSTGRES, relay.address(), 2)
          .install()
          .withTable()
          .set("kafka", "properties", Json.parse("{\"transaction.timeout.ms\": 8000}"));

  @BeforeAll
  static void startKafka() throws Exception {
    relay = new Relay(0);
    kafka =
        LocalKafka.start(
            Map.of(
                "advertised.listeners",
                "PLAINTEXT://" + relay.address(),
                "transaction.abort.timed.out.transaction.cleanup.interval.ms",
                "200"));
    relay.leadTo(kafka.port());
    admin = Admin.create(Map.of("bootstrap.servers", relay.address()));
  }

  private void holdUpTheCommit(boolean afterIt, String... arguments) throws Exception {
    stream.spawn(arguments);
    stream.sql("insert into t values (1)").next(1);
    int before = relay.lost();
    relay.lose(ApiKeys.END_TXN, afterIt);
    stream.sql("insert into t values (2)");
    Wait.until("the commit", () -> relay.lost() > before);
  }

  private void killAtTheCommit(boolean afterIt, String... arguments) throws Exception {
    holdUpTheCommit(afterIt, arguments);
    stream.kill();
    relay.heal();
    awaitTheTransactionsEnd();
  }

  private void awaitTheTransactionsEnd() {
    Wait.until(
        "the transaction's end",
        () ->
            admin.listTransactions().all().get().stream()
                .noneMatch(found -> found.state() == TransactionState.ONGOING));
    stream.sql("insert into t values (3)");
  }

  /** Recovery may send the first again. */
  private List<String> idsAfterTheFirst() throws Exception {
    List<String> ids = new ArrayList<>();
    Wait.until(
        "the last row",
        () -> {
          stream.consumers().poll().forEach(event -> ids.add(event.get("new.id")));
          return ids.contains("3");
        });
    return ids.stream().filter(id -> !id.equals("1")).toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTransactionThatExpiredIsAGapAndTheSlotStillHasItsEvents(boolean sql) throws Exception {
    String[] script = sql ? new String[] {"--sql", stream.file(SCRIPT).toString()} : new String[0];
    killAtTheCommit(false, script);
    // It stays a gap, however often it is started.
    for (int start = 0; start < 2; start++) {
      stream
          .command(Stream.concat(Stream.of("run"), Stream.of(script)).toArray(String[]::new))
          .failedWithOneLine("expired or was aborted", "pgstream recover");
    }
    assertThat(stream.command("recover").succeeded().out()).contains("Nothing is lost");
    if (sql) {
      stream.startSql(SCRIPT, Map.of());
    } else {
      stream.start();
    }
    assertThat(idsAfterTheFirst()).containsExactly("2", "3");
  }

  @Test
  void anOutageThatOutlastsAPendingCommitStopsTheRunningJob() throws Exception {
    holdUpTheCommit(false);
    awaitTheTransactionsEnd();
    relay.heal();
    assertThat(stream.process().exitCode()).isEqualTo(1);
    assertThat(stream.process().err()).contains("expired or was aborted", "pgstream recover");
  }

  @Test
  void aStartWithTheWrongCheckpointsLeavesAPendingCommitAlone() throws Exception {
    stream.set("kafka", "properties", Json.parse("{}")).start().awaitAcknowledged();
    stream.stop();
    holdUpTheCommit(false);
    stream.kill();
    relay.heal();
    stream
        .flink("execution.checkpointing.dir", stream.checkpoints.resolve("mistyped").toUri())
        .command("run")
        .failedWithOneLine("no checkpoint");
    assertThat(
            stream
                .flink("execution.checkpointing.dir", stream.checkpoints.toUri())
                .start()
                .events())
        .extracting(event -> event.get("new.id"))
        .containsExactly("2");
  }

  @Test
  void oneThatHadCommittedIsNoGap() throws Exception {
    killAtTheCommit(true);
    assertThat(stream.start().events())
        .extracting(event -> event.get("new.id"))
        .containsExactly("2", "3");
  }

  @Test
  void aTransactionThatSomeoneElseEndedIsAGap() throws Exception {
    stream.set("kafka", "properties", Json.parse("{}"));
    holdUpTheCommit(false);
    stream.kill();
    relay.heal();
    admin
        .fenceProducers(
            admin.listTransactions().all().get().stream()
                .filter(found -> found.state() == TransactionState.ONGOING)
                .map(TransactionListing::transactionalId)
                .toList())
        .all()
        .get();
    stream
        .sql("insert into t values (3)")
        .command("run")
        .failedWithOneLine("someone else took over", "pgstream recover");
    stream.command("recover").succeeded();
    stream.start();
    assertThat(idsAfterTheFirst()).containsExactly("2", "3");
  }

  @Test
  void aTopicThatIsDeletedBetweenTheCheckpointAndItsCommitIsAGap() throws Exception {
    stream.set("kafka", "properties", Json.parse("{}"));
    holdUpTheCommit(false);
    stream.kill();
    relay.heal();
    admin.deleteTopics(List.of(stream.topic)).all().get();
    stream.command("run").failedWithOneLine(stream.topic + " was deleted", "pgstream recover");
    assertThat(stream.command("recover").succeeded().out()).contains("Nothing is lost");
  }
}
