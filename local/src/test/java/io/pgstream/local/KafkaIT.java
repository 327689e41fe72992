package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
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
      ten.flink("execution.checkpointing.interval", "1h")
          .flink("execution.checkpointing.min-pause", "1h")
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
}
