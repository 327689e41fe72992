package io.pgstream.udfs.format;

import io.pgstream.event.Origin;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.debezium.DebeziumRecord;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.route.Router;
import io.pgstream.udfs.select.Selection;
import io.pgstream.udfs.select.Selector;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * How one subscription's changes are written, for one version of its table. Whatever does not vary
 * is worked out in the constructor. An instance is for one thread.
 */
@Internal
public interface Format {

  /** The topic and headers that apply unless the subscription's metadata says otherwise. */
  Route defaultRoute();

  /** The columns that it makes a key of. */
  List<String> keyColumns();

  /** Whether its values have this column of the old or the new row, other than by an expression. */
  boolean sends(String column, boolean isOld);

  /**
   * Before the shuffle: the records that a change becomes. Most formats leave the choice to the two
   * steps.
   */
  default List<PendingRecord> route(Change change, Selector selector, Router router) {
    Selection selection = selector.select(change);
    if (selection instanceof Selection.Skipped) {
      return List.of();
    }
    return records(
        change,
        selection instanceof Selection.Failed failed
            ? router.failed(failed.reason())
            : router.route(change));
  }

  /** The records of a change that is wanted, each with its final key. */
  List<PendingRecord> records(Change change, Route route);

  /**
   * After the shuffle: a record's value. If it throws {@link InvalidValueException}, it is called
   * again with a failed route, for the dead letter.
   *
   * @param order the record's place in its transaction, if {@link #isCounted}
   */
  byte @Nullable [] value(Change change, PendingRecord record, @Nullable TransactionOrder order);

  /** The record with its schemas, for Connect's plugins; null unless the format is Debezium's. */
  default @Nullable DebeziumRecord structured(
      String id,
      Origin origin,
      Change change,
      PendingRecord record,
      @Nullable TransactionOrder order) {
    return null;
  }

  /** Whether its records count in Debezium's transaction metadata. */
  default boolean isCounted() {
    return false;
  }
}
