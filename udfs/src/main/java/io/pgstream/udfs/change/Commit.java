package io.pgstream.udfs.change;

/**
 * The transaction that a change belongs to.
 *
 * @param lsn where its commit record starts
 * @param micros when it committed, since 1970
 */
public record Commit(long lsn, long micros, long xid) {
  public long millis() {
    return Math.floorDiv(micros, 1000);
  }
}
