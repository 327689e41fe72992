package io.pgstream.udfs.change;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/**
 * Where a Debezium that pgstream took over from had got to. It sent every transaction that
 * committed before {@code commit}, and of the one that committed at it the first {@code changes},
 * and the logical messages up to {@code lsn}.
 *
 * @param endsInDoubt whether only the first record of the last of those changes is known to be
 *     sent. A delete and its tombstone share one offset.
 */
@Internal
public record TakeOverOffset(long commit, long changes, long lsn, boolean endsInDoubt)
    implements Serializable {
  public static final TakeOverOffset NONE = new TakeOverOffset(0, 0, 0, false);

  /**
   * @param record its place among the records of one change, from 0
   */
  public boolean hasSent(LogItem item, int record) {
    if (item.commit().lsn() != commit) {
      return item.commit().lsn() < commit;
    } else if (item instanceof Change change) {
      return change.ordinal() < (endsInDoubt && record > 0 ? changes - 1 : changes);
    }
    return item instanceof LogicalMessage && item.lsn() <= lsn;
  }
}
