package io.pgstream.udfs.rule;

import io.pgstream.event.Failure;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.RowChange;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.JsonText;
import io.pgstream.udfs.route.Route;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change that a trigger has selected and routed, with what its expressions gave.
 *
 * @param idSuffix names its subscription
 * @param isWanted false if only the old row's tombstone is
 * @param isPlaced false if the topic or the key is computed, and an expression failed before that
 *     was done
 * @param former in an upsert format, where the old row was sent; null if it was not
 */
record CapturedChange(
    String idSuffix,
    ChangeFormatter formatter,
    RowChange change,
    Route route,
    boolean isWanted,
    boolean isPlaced,
    boolean isMended,
    @Nullable Route former,
    @Nullable JsonText value,
    @Nullable JsonText extensions)
    implements ChangeFormatter.ComputedValues {

  /**
   * @param failure of the new row, if it has one
   */
  List<PendingRecord> records(@Nullable Failure failure) {
    Route failed =
        failure == null ? route : new Route(route.topic(), route.key(), route.headers(), failure);
    if (!formatter.format().isUpsert()) {
      return formatter.records(change, failed);
    } else if (change.operation() == Operation.TRUNCATE) {
      return formatter.ofTruncate(route, isMended);
    }
    return formatter.withTombstone(
        change,
        formatter.records(change, isWanted ? failed : null),
        isWanted && isPlaced ? route : null,
        former);
  }

  /** The trigger stores it in place of the rows. */
  @Override
  public byte @Nullable [] value(Change unused, boolean hasFailed) {
    return compact(value);
  }

  @Override
  public byte @Nullable [] extensions(Change unused) {
    return extensions != null && extensions.isObject() ? compact(extensions) : null;
  }

  private static byte @Nullable [] compact(@Nullable JsonText json) {
    return json == null
        ? null
        : new JsonBuffer().compact(json.bytes(), json.from(), json.to()).take();
  }
}
