package io.pgstream.udfs.rule;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.Format;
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
record OmittedValues(Table table, Format format) {
  /** The records as they are if they need none, and else one dead letter. */
  List<PendingRecord> check(Change change, List<PendingRecord> records) {
    if (records.isEmpty()) {
      return records;
    }
    Optional<String> ofKey = find(change, (column, isOld) -> format.keyColumns().contains(column));
    Optional<String> needed = ofKey.or(() -> find(change, format::sends));
    if (needed.isEmpty()) {
      return records;
    }
    Route route = records.get(records.size() - 1).route();
    String reason = RowLimit.ofColumn(needed.get());
    return PendingRecord.one(
        new Route(
            route.topic(),
            // A key with a null for that value would be another row's.
            ofKey.isPresent() ? null : route.key(),
            route.headers(),
            route.failure() == null ? reason : reason + "; " + route.failure()));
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
