package io.pgstream.udfs.rule;

import io.pgstream.event.Failure;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.RowLimit;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fails a change whose records would need a value that was too large to keep. An expression that
 * reads one fails by itself.
 */
record OmittedValues(
    Table table, List<String> keyColumns, List<String> valueColumns, boolean isUpsert) {
  /**
   * The records as they are if they need none, and else one dead letter. An upsert format's
   * tombstone needs only the key.
   */
  List<PendingRecord> check(Change change, List<PendingRecord> records) {
    Optional<String> ofKey = find(change, (column, isOld) -> keyColumns.contains(column));
    Optional<String> needed =
        ofKey.or(
            () ->
                find(
                    change,
                    (column, isOld) -> !(isOld && isUpsert) && valueColumns.contains(column)));
    List<PendingRecord> kept =
        records.stream()
            .filter(
                record ->
                    isUpsert && ofKey.isEmpty() && record.kind() == PendingRecord.Kind.TOMBSTONE)
            .toList();
    if (needed.isEmpty() || kept.size() == records.size()) {
      return records;
    }
    Route route = records.get(records.size() - 1).route();
    String reason = RowLimit.ofColumn(needed.get());
    Failure other = route.failure();
    Route letter =
        new Route(
            route.topic(),
            // A key with a null for that value would be another row's.
            ofKey.isPresent() ? null : route.key(),
            route.headers(),
            other == null
                ? new Failure(Failure.Code.LARGE_VALUE, reason)
                : new Failure(other.code(), reason + "; " + other.reason(), true));
    return Stream.concat(kept.stream(), PendingRecord.one(letter).stream()).toList();
  }

  private Optional<String> find(Change change, BiPredicate<String, Boolean> isNeeded) {
    return Stream.concat(
            omittedIn(change.newRow()).filter(column -> isNeeded.test(column, false)),
            omittedIn(change.oldRow()).filter(column -> isNeeded.test(column, true)))
        .findFirst();
  }

  private Stream<String> omittedIn(@Nullable Row row) {
    return row == null
        ? Stream.empty()
        : IntStream.range(0, row.size())
            .filter(row::isOmitted)
            .mapToObj(column -> table.columns().get(column).name());
  }
}
