package io.pgstream.job.sink.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransactionOutcomeTest {
  private static final int OWN_TIMEOUT = 900_000;

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
      # id held, epoch then, producer now, epoch now, state, timeout, verdict
      true,  5,     1, 5, COMPLETE_COMMIT, 900000, COMMITTED
      true,  5,     1, 6, PREPARE_COMMIT,  900000, COMMITTED
      true,  32766, 2, 0, COMPLETE_COMMIT, 900000, COMMITTED
      true,  5,     1, 6, COMPLETE_ABORT,  900000, ABORTED
      true,  5,     1, 7, EMPTY,           900000, TAKEN
      true,  5,     1, 7, COMPLETE_COMMIT, 900000, TAKEN
      true,  5,     1, 7, ONGOING,         900000, TAKEN
      true,  5,     2, 0, COMPLETE_COMMIT, 900000, FORGOTTEN
      false, 5,     1, 7, ONGOING,         900000, COMMITTED
      false, 5,     1, 7, EMPTY,           30000,  TAKEN
      false, 5,     1, 6, COMPLETE_ABORT,  900000, ABORTED
      """)
  void onlyProofCountsAsACommit(
      boolean held,
      short then,
      long producer,
      int epoch,
      TransactionState state,
      int timeout,
      TransactionOutcome expected) {
    Transaction transaction =
        new Transaction(new KafkaCommittable(1, then, "id", null), Map.of(), held);
    TransactionDescription now =
        new TransactionDescription(
            0, state, producer, epoch, timeout, OptionalLong.empty(), Set.of());
    assertThat(TransactionOutcome.of(transaction, now, OWN_TIMEOUT, 1)).isEqualTo(expected);
  }

  /** The broker's record of one id, as Kafka 4.1 keeps it. */
  private static final class Coordinator {
    final int epochsOfAnEnd;
    TransactionState state = TransactionState.ONGOING;
    int epoch = 5;

    Coordinator(int transactionVersion) {
      epochsOfAnEnd = transactionVersion - 1;
    }

    void end(TransactionState how) {
      state = how;
      epoch += epochsOfAnEnd;
    }

    void expire() {
      state = TransactionState.COMPLETE_ABORT;
      epoch++;
    }

    /** What anyone else can do with the id once the first transaction has ended. */
    void act(Random random) {
      if (state != TransactionState.ONGOING) {
        epoch++;
        state = random.nextBoolean() ? TransactionState.EMPTY : TransactionState.ONGOING;
      } else if (random.nextBoolean()) {
        end(TransactionState.COMPLETE_COMMIT);
      } else {
        expire();
      }
    }
  }

  @Test
  void whateverFollowsAnAbortItIsNeverTakenForACommit() {
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      Coordinator broker = new Coordinator(1 + random.nextInt(2));
      boolean committed = random.nextBoolean();
      if (committed) {
        broker.end(TransactionState.COMPLETE_COMMIT);
      } else {
        broker.expire();
      }
      int later = random.nextInt(5);
      IntStream.range(0, later).forEach(step -> broker.act(random));
      TransactionOutcome verdict =
          TransactionOutcome.of(
              new Transaction(new KafkaCommittable(1, (short) 5, "id", null), Map.of(), true),
              new TransactionDescription(
                  0, broker.state, 1, broker.epoch, OWN_TIMEOUT, OptionalLong.empty(), Set.of()),
              OWN_TIMEOUT,
              1);
      if (!committed || later == 0) {
        assertThat(verdict == TransactionOutcome.COMMITTED)
            .as("round " + round)
            .isEqualTo(committed);
      }
    }
  }
}
