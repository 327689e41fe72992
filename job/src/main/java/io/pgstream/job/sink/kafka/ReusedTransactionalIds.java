package io.pgstream.job.sink.kafka;

import java.util.Set;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;

/**
 * Restores the pending transactions in a checkpoint of 0.1.0. That release used a transactional id
 * again right after its commit, and its ids have no deployment id.
 */
final class ReusedTransactionalIds {
  private ReusedTransactionalIds() {}

  /**
   * Whether the job itself has used the id again, which it did only after the commit. An operator's
   * tool would have left another timeout on the id.
   */
  static boolean provesCommit(
      Transaction transaction, TransactionDescription now, int laterEpochs, int ownTimeout) {
    return !transaction.idIsReserved()
        && laterEpochs > 0
        && now.transactionTimeoutMs() == ownTimeout;
  }

  /**
   * Aborts what the job left open under a pending transaction's id. That erases the proof of the
   * earlier commit, so call it only once a checkpoint of this run has replaced the restored one.
   */
  static void fenceOpen(Broker broker, TransactionalIds own, Set<String> pendingIds) {
    broker.fence(
        broker.transactions().stream()
            .filter(found -> found.state() == TransactionState.ONGOING)
            .map(TransactionListing::transactionalId)
            .filter(pendingIds::contains)
            .filter(
                id ->
                    TransactionalIds.parse(id)
                        .filter(
                            other ->
                                other.deploymentId() == null
                                    && !other.equals(own)
                                    && own.succeeds(other))
                        .isPresent())
            .toList());
  }
}
