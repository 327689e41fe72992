package io.pgstream.job.source;

import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.wire.Batch;
import io.pgstream.udfs.change.Change;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;

/** Flink's standard source metrics, and the slot's. */
final class SourceMetrics {
  private final Counter changesIn;
  private final Counter changesOut;
  private final Counter bytesIn;
  private volatile long fetchLag = -1;
  private volatile long position;
  private volatile long logEnd;
  private volatile long slotLag;
  private volatile long logHeld;

  SourceMetrics(SourceReaderMetricGroup group) {
    changesIn = group.getIOMetricGroup().getNumRecordsInCounter();
    changesOut = group.getIOMetricGroup().getNumRecordsOutCounter();
    bytesIn = group.getIOMetricGroup().getNumBytesInCounter();
    group.setPendingBytesGauge(() -> Math.max(0, logEnd - position));
    group.gauge("currentFetchEventTimeLag", () -> fetchLag);
    group.gauge("slotLagBytes", () -> slotLag);
    group.gauge("walHeldBytes", () -> logHeld);
  }

  void emitted(Batch<Change> batch, long commitMillis) {
    changesIn.inc(batch.items().size());
    // Flink has counted the batch as one.
    changesOut.inc(batch.items().size() - 1L);
    batch.items().forEach(change -> bytesIn.inc(change.bytes()));
    fetchLag = System.currentTimeMillis() - commitMillis;
  }

  void readTo(Lsn lsn) {
    position = lsn.value();
  }

  /**
   * @param oldestKept lags behind what is acknowledged for as long as an old transaction is open
   */
  void server(Lsn end, Lsn acknowledged, Lsn oldestKept) {
    logHeld = Math.max(0, end.value() - oldestKept.value());
    logEnd = end.value();
    slotLag = Math.max(0, end.value() - acknowledged.value());
  }
}
