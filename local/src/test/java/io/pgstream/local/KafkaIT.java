package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Consumers;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Relay;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.List;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;

/** The sink on a broker with Kafka's defaults. */
class KafkaIT {
  @Test
  void startsOnADefaultBrokerAndUsesABoundedSetOfTransactionalIds() throws Exception {
    try (TestStream stream = TestStream.running()) {
      for (int commit = 0; commit < 25; commit++) {
        stream.events();
      }
      assertThat(stream.transactions()).hasSizeBetween(1, 3);
    }
  }

  @Test
  void streamOneDoesNotAbortStreamTen() throws Exception {
    try (TestStream one = new TestStream(Servers.POSTGRES, Servers.KAFKA.brokers(), 1).install();
        TestStream ten = new TestStream(Servers.POSTGRES, Servers.KAFKA.brokers(), 10).install()) {
      ten.flink("execution.checkpointing.interval", "10min")
          .flink("execution.checkpointing.min-pause", "10min")
          .start();
      ten.sql("insert into pgstream.events (payload, stream_id) values ('10', 10)")
          .awaitOpenTransactions(1);
      one.start().events();
      assertThat(ten.transactions())
          .extracting(TransactionListing::state)
          .containsExactly(TransactionState.ONGOING);
      ten.stop();
      assertThat(ten.consumers().catchUp()).extracting(Received::value).containsExactly("10");
    }
  }

  @Test
  void atLeastOnceDeliversWithNoTransactionAndAcknowledgesTheSlot() throws Exception {
    try (TestStream stream =
        TestStream.installed().set("kafka", "delivery", "at-least-once").start()) {
      stream.sql("create table t (id int)").subscribe("t").sql("insert into t values (1)");
      assertThat(stream.changes()).containsExactly("INSERT null {'id':1}");
      assertThat(stream.transactions()).isEmpty();
      stream.awaitAcknowledged();
    }
  }

  @Test
  void worksWithOperatorChainingOff() throws Exception {
    try (TestStream stream =
        TestStream.installed().flink("pipeline.operator-chaining.enabled", false).start()) {
      stream.sql("create table t (id int)").subscribe("t").sql("insert into t values (1), (null)");
      assertThat(stream.changes())
          .containsExactly("INSERT null {'id':1}", "INSERT null {'id':null}");
    }
  }

  @Test
  void eventsWhoseTopicIsDeletedBeforeTheCheckpointAreSentAgain() throws Exception {
    try (TestStream stream = TestStream.installed().withTable()) {
      Program job =
          stream
              .flink("execution.checkpointing.interval", "10min")
              .flink("execution.checkpointing.min-pause", "10min")
              .spawn();
      stream.sql("insert into t select generate_series(1, 100)");
      try (Consumers before = new Consumers(Servers.KAFKA.brokers(), stream.topic)) {
        Wait.until("all to be written", () -> before.written().containsValue(100L));
      }
      Servers.ADMIN.deleteTopics(List.of(stream.topic)).all().get();
      job.terminate();
      stream.kill();
      stream
          .flink("execution.checkpointing.interval", "50ms")
          .flink("execution.checkpointing.min-pause", "0s");
      assertThat(stream.start().events()).hasSize(100);
      assertThat(job.err()).contains(stream.topic + " was deleted");
    }
  }

  @Test
  void aCheckpointIntervalThatOutlastsATransactionIsRefused() throws Exception {
    try (TestStream stream =
        TestStream.installed().flink("execution.checkpointing.interval", "20min")) {
      assertThat(stream.command("check").out()).contains("FAILED  checkpoint interval");
      stream
          .command("run")
          .failedWithOneLine("execution.checkpointing.interval", "transaction.timeout.ms");
    }
  }

  @Test
  void runWaitsForABrokerThatIsSlowToAnswer() throws Exception {
    try (Relay relay = new Relay(Servers.KAFKA.port());
        TestStream stream = TestStream.installed().set("kafka", "brokers", relay.address())) {
      relay.lose(ApiKeys.API_VERSIONS, false);
      Program job = stream.closes(Program.pgstream("run", "--config", stream.configFile()));
      Wait.until("its first try to pass", () -> !job.err().isEmpty());
      relay.heal();
      assertThat(job.awaitOutput("is running").err()).contains("has not answered yet");
    }
  }
}
