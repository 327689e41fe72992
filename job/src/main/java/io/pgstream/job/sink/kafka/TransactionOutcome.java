package io.pgstream.job.sink.kafka;

import java.util.Set;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionState;

/**
 * What became of a transaction, by what the broker says of its id now.
 *
 * <p>The broker keeps only an id's latest state and its epoch, a counter. The epoch rises by one
 * when a producer takes the id, when the broker aborts a transaction by force, and under
 * transaction version 2 at every commit. So a commit at most one epoch later is this transaction's
 * own: after a forced abort, the next commit would be at least two later.
 */
enum TransactionOutcome {
  COMMITTED,
  ABORTED,
  /** Someone took the id, which leaves no trace of how the transaction before ended. */
  TAKEN,
  FORGOTTEN;

  private static final int LAST_EPOCHS = Short.MAX_VALUE - 4;

  /**
   * @param ownTimeout the transaction timeout of this job's producers
   * @param epochsOfAnAbort the most epochs that this broker spends on a forced abort
   */
  static TransactionOutcome of(
      Transaction transaction, TransactionDescription now, int ownTimeout, int epochsOfAnAbort) {
    int epochs = now.producerEpoch() - transaction.kafka().getEpoch();
    if (now.producerId() != transaction.kafka().getProducerId()) {
      // An id gets a new producer when its epochs run out, and when it has expired.
      if (transaction.kafka().getEpoch() < LAST_EPOCHS) {
        return FORGOTTEN;
      }
      epochs = now.producerEpoch() + 1;
    }
    TransactionState state = now.state();
    if (epochs <= 1
        && Set.of(TransactionState.PREPARE_COMMIT, TransactionState.COMPLETE_COMMIT)
            .contains(state)) {
      return COMMITTED;
    } else if (epochs <= epochsOfAnAbort
        && Set.of(
                TransactionState.PREPARE_ABORT,
                TransactionState.COMPLETE_ABORT,
                TransactionState.PREPARE_EPOCH_FENCE)
            .contains(state)) {
      return ABORTED;
    }
    return ReusedTransactionalIds.provesCommit(transaction, now, epochs, ownTimeout)
        ? COMMITTED
        : TAKEN;
  }
}
