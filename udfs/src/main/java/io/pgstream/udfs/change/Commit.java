package io.pgstream.udfs.change;

/**
 * The transaction that a change belongs to.
 *
 * @param lsn where its commit record starts
 * @param micros when it committed, since 1970
 * @param previousEnd where the commit record of the stream's transaction before it ends, or 0
 */
public record Commit(long lsn, long micros, long xid, long previousEnd) {
  public long millis() {
    return Math.floorDiv(micros, 1000);
  }
}
