package io.pgstream.job.operators;

import static java.util.Objects.requireNonNull;

import io.pgstream.event.Event;
import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.change.TransactionEnd;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.format.Transactions;
import io.pgstream.udfs.rule.Rule;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/**
 * Finds who wants each change and where it goes. Its only state is the count of an open
 * transaction's events: after a restore the source announces each table again.
 */
final class Matching {
  /** A table's rules, and the lanes that have been told of this version of it. */
  private record Known(Table table, List<Rule> rules, BitSet told) {}

  private final StreamSettings settings;
  private final Lanes lanes;
  private final Transactions transactions;
  private final Counter filtered;
  private final Map<Integer, Known> tables = new HashMap<>();
  private int turn;

  Matching(
      StreamSettings settings, Lanes lanes, Map<String, Long> restoredCounts, MetricGroup metrics) {
    this.settings = settings;
    this.lanes = lanes;
    transactions = new Transactions(settings, restoredCounts);
    filtered = metrics.counter("filteredEvents");
  }

  Map<String, Long> counts() {
    return transactions.counts();
  }

  /** Gives at most one batch for each lane. */
  void match(Batch<LogItem> log, Consumer<Batch<Match>> out) {
    for (Table table : log.tables()) {
      tables.put(table.oid(), new Known(table, Rule.compile(table, settings), new BitSet()));
    }
    List<Batch<Match>> batches =
        lanes.keys().stream()
            .map(key -> new Batch<Match>(key, new ArrayList<>(), new ArrayList<>()))
            .toList();
    turn++;
    for (LogItem item : log.items()) {
      if (item instanceof Change change) {
        match(change, requireNonNull(tables.get(change.table())), batches);
      } else if (item instanceof TransactionEnd end && transactions.isOpen()) {
        addBoundary(transactions.end(end), batches);
      }
    }
    for (Batch<Match> batch : batches) {
      if (!batch.items().isEmpty()) {
        out.accept(batch);
      }
    }
  }

  private void match(Change change, Known known, List<Batch<Match>> batches) {
    for (int index = 0; index < known.rules().size(); index++) {
      Rule rule = known.rules().get(index);
      List<PendingRecord> records = rule.route(change);
      if (records.isEmpty() && rule.covers(change.operation())) {
        filtered.inc();
      }
      for (PendingRecord record : records) {
        TransactionOrder order = null;
        if (rule.isCounted() && record.kind() != PendingRecord.Kind.TOMBSTONE) {
          if (!transactions.isOpen()) {
            addBoundary(transactions.begin(change), batches);
          }
          order = transactions.count(change, known.table().qualifiedName());
        }
        int lane = lanes.indexOf(record.route(), turn);
        if (!known.told().get(lane)) {
          known.told().set(lane);
          batches.get(lane).tables().add(known.table());
        }
        batches.get(lane).items().add(new Match.Wanted(change, index, record, order));
      }
    }
  }

  /** All in one lane, so that their topic has them in order. */
  private static void addBoundary(Event boundary, List<Batch<Match>> batches) {
    batches.get(0).items().add(new Match.Boundary(boundary));
  }
}
