package io.pgstream.job.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VerdictTest {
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
      Verdict expected) {
    Transaction transaction =
        new Transaction(new KafkaCommittable(1, then, "id", null), Map.of(), held);
    TransactionDescription now =
        new TransactionDescription(
            0, state, producer, epoch, timeout, OptionalLong.empty(), Set.of());
    assertThat(Verdict.of(transaction, now, OWN_TIMEOUT, 1)).isEqualTo(expected);
  }
}
