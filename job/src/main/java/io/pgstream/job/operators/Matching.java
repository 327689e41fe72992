package io.pgstream.job.operators;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.job.plugin.ConnectLoader;
import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Heartbeat;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.LogicalMessage;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.change.TransactionEnd;
import io.pgstream.udfs.debezium.ConnectPlugins;
import io.pgstream.udfs.debezium.DebeziumOutput;
import io.pgstream.udfs.debezium.DebeziumRecord;
import io.pgstream.udfs.debezium.StreamRecords;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.format.Transactions;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.rule.Rule;
import io.pgstream.udfs.value.RowLimit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Finds who wants each change and where it goes. Connect's plugins run here too, since they can
 * change the topic and the key. Its only state is the count of an open transaction's events: after
 * a restore the source announces each table again.
 */
final class Matching implements AutoCloseable {
  /** What Debezium's transaction metadata counts logical messages as. */
  private static final String MESSAGES = "LOGICAL_DECODING_MESSAGE";

  /** A table's rules, and the lanes that have been told of this version of it. */
  private record Known(Table table, List<Rule> rules, BitSet told) {}

  private final StreamSettings settings;
  private final Lanes lanes;
  private final Transactions transactions;
  private final StreamRecords streamRecords;
  private final @Nullable ConnectPlugins plugins;
  private final DebeziumOutput debezium;
  private final Counter filtered;
  private final Map<Integer, Known> tables = new HashMap<>();
  private List<Batch<Match>> batches = List.of();
  private int turn;

  Matching(
      StreamSettings settings, Lanes lanes, Map<String, Long> restoredCounts, MetricGroup metrics) {
    this.settings = settings;
    this.lanes = lanes;
    transactions = new Transactions(settings, restoredCounts);
    streamRecords = new StreamRecords(settings.debezium(), settings.connector());
    plugins = settings.debezium().hasPlugins() ? ConnectLoader.open(settings.debezium()) : null;
    debezium = new DebeziumOutput(settings.debezium(), plugins);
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
    batches =
        lanes.keys().stream()
            .map(key -> new Batch<Match>(key, new ArrayList<>(), new ArrayList<>()))
            .toList();
    turn++;
    for (LogItem item : log.items()) {
      if (item instanceof Change change) {
        match(change, requireNonNull(tables.get(change.table())));
      } else if (item instanceof TransactionEnd end && transactions.isOpen()) {
        addOwn(end, transactions.end(end));
      } else if (item instanceof LogicalMessage message) {
        match(message);
      } else if (item instanceof Heartbeat beat) {
        add(debezium.event(streamRecords.of(beat)), 0);
      }
    }
    for (Batch<Match> batch : batches) {
      if (!batch.items().isEmpty()) {
        out.accept(batch);
      }
    }
    batches = List.of();
  }

  private void match(LogicalMessage message) {
    boolean isCounted = settings.debezium().transactions() && message.commit().xid() != 0;
    DebeziumRecord record = streamRecords.of(message, isCounted ? count(message, MESSAGES) : null);
    if (!message.isTooLarge()) {
      addOwn(message, record);
    } else if (!settings.seam().hasSent(message, 0)) {
      // Past the plugins, which would be shown a content that the message did not have.
      Event event = requireNonNull(new DebeziumOutput(settings.debezium(), null).event(record));
      batches
          .get(lanes.indexOf(event.topic(), event.key(), turn))
          .items()
          .add(new Match.Finished(event.withValue(null).withFailure(RowLimit.ofMessage())));
    }
  }

  private void match(Change change, Known known) {
    for (int index = 0; index < known.rules().size(); index++) {
      Rule rule = known.rules().get(index);
      List<PendingRecord> records = rule.route(change);
      if (records.isEmpty() && rule.covers(change.operation())) {
        filtered.inc();
      }
      for (int place = 0; place < records.size(); place++) {
        PendingRecord record = records.get(place);
        // What Debezium has sent is still counted, so that the transaction's numbers go on from
        // its.
        TransactionOrder order =
            rule.isCounted() && record.kind() != PendingRecord.Kind.TOMBSTONE
                ? count(change, known.table().qualifiedName())
                : null;
        if (!rule.continuesDebezium() || !settings.seam().hasSent(change, place)) {
          add(new Match.Wanted(change, index, record, order), known);
        }
      }
    }
  }

  private TransactionOrder count(LogItem item, String table) {
    if (!transactions.isOpen()) {
      addOwn(item, transactions.begin(item));
    }
    return transactions.count(item, table);
  }

  private void add(Match.Wanted wanted, Known known) {
    Route route = wanted.record().route();
    DebeziumRecord structured =
        plugins == null
            ? null
            : known
                .rules()
                .get(wanted.rule())
                .structured(wanted.change(), wanted.record(), wanted.order());
    if (structured != null) {
      String failure = route.failure();
      add(failure == null ? debezium.event(structured) : debezium.failed(structured, failure), -1);
      return;
    }
    int lane = lanes.indexOf(route.topic(), route.key(), turn);
    if (!known.told().get(lane)) {
      known.told().set(lane);
      batches.get(lane).tables().add(known.table());
    }
    batches.get(lane).items().add(wanted);
  }

  /** BEGIN and END are all in one lane, so that their topic has them in order. */
  private void addOwn(LogItem item, DebeziumRecord record) {
    if (!settings.seam().hasSent(item, 0)) {
      add(debezium.event(record), transactions.isBoundary(record) ? 0 : -1);
    }
  }

  /**
   * @param lane negative for that of the topic and key that it ends up with
   */
  private void add(@Nullable Event event, int lane) {
    if (event == null) {
      filtered.inc();
    } else {
      batches
          .get(
              lane >= 0
                  ? lane
                  : lanes.indexOf(
                      event.topic(), event.key(), requireNonNullElse(event.partition(), turn)))
          .items()
          .add(new Match.Finished(event));
    }
  }

  @Override
  public void close() {
    if (plugins != null) {
      plugins.close();
    }
  }
}
