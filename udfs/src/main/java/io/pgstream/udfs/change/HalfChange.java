package io.pgstream.udfs.change;

import org.apache.flink.annotation.Internal;

/**
 * One half of an update that moves a row to another key, when something must be sent between the
 * two.
 *
 * @param isDeparture whether it stands for the records that remove the old key, or for all the
 *     others
 */
@Internal
public record HalfChange(Change change, boolean isDeparture) implements LogItem {
  @Override
  public Commit commit() {
    return change.commit();
  }

  @Override
  public long lsn() {
    return change.lsn();
  }
}
