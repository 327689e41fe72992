package io.pgstream.job.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.job.config.plugin.ConnectLoader;
import io.pgstream.job.pipeline.wire.Batch;
import io.pgstream.job.pipeline.wire.Match;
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
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Finds who wants each change and where it goes. Connect's plugins run here too, since they can
 * change the topic and the key. Its only state is the count of an open transaction's events: after
 * a restore the source announces each table again.
 */
@Internal
public final class Matching implements AutoCloseable {
  /** What Debezium's transaction metadata counts logical messages as. */
  private static final String MESSAGES = "LOGICAL_DECODING_MESSAGE";

  /** The source bounds a batch's rows, but not the keys and headers that are computed from them. */
  private static final int MAX_HELD_BYTES = 4 << 20;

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
  private Consumer<Batch<Match>> out = batch -> {};
  private List<Batch<Match>> batches;
  private long heldBytes;
  private int turn;

  public Matching(
      StreamSettings settings, Lanes lanes, Map<String, Long> restoredCounts, MetricGroup metrics) {
    this.settings = settings;
    this.lanes = lanes;
    batches = emptyBatches();
    transactions = new Transactions(settings, restoredCounts);
    streamRecords = new StreamRecords(settings.debezium(), settings.connector());
    plugins = settings.debezium().hasPlugins() ? ConnectLoader.open(settings.debezium()) : null;
    debezium = new DebeziumOutput(settings.debezium(), plugins);
    filtered = metrics.counter("filteredEvents");
  }

  public Map<String, Long> counts() {
    return transactions.counts();
  }

  /** Gives one batch for each lane that has a match, or several if much is computed for them. */
  public void match(Batch<LogItem> log, Consumer<Batch<Match>> out) {
    this.out = out;
    for (Table table : log.tables()) {
      tables.put(table.oid(), new Known(table, Rule.compile(table, settings), new BitSet()));
    }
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
    flush();
  }

  private List<Batch<Match>> emptyBatches() {
    return lanes.keys().stream()
        .map(key -> new Batch<Match>(key, new ArrayList<>(), new ArrayList<>()))
        .toList();
  }

  private void hold(int lane, Match match, long computedBytes) {
    batches.get(lane).items().add(match);
    heldBytes += computedBytes;
    if (heldBytes > MAX_HELD_BYTES) {
      flush();
    }
  }

  private void flush() {
    List<Batch<Match>> full = batches;
    batches = emptyBatches();
    heldBytes = 0;
    full.stream().filter(batch -> !batch.items().isEmpty()).forEach(out);
  }

  private static long bytesOf(String topic, byte @Nullable [] key, List<Header> headers) {
    long bytes = topic.length() + length(key);
    for (Header header : headers) {
      bytes += header.name().length() + length(header.value());
    }
    return bytes;
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }

  private void match(LogicalMessage message) {
    boolean isCounted = settings.debezium().transactions() && message.commit().xid() != 0;
    DebeziumRecord record = streamRecords.of(message, isCounted ? count(message, MESSAGES) : null);
    if (!message.isTooLarge()) {
      addOwn(message, record);
    } else if (!settings.takeOverOffset().hasSent(message, 0)) {
      // Past the plugins, which would be shown a content that the message did not have.
      Event event = requireNonNull(new DebeziumOutput(settings.debezium(), null).event(record));
      add(event.withValue(null).withFailure(RowLimit.ofMessage()), -1);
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
        if (!rule.continuesDebezium() || !settings.takeOverOffset().hasSent(change, place)) {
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
    hold(lane, wanted, bytesOf(route.topic(), route.key(), route.headers()));
  }

  /** BEGIN and END are all in one lane, so that their topic has them in order. */
  private void addOwn(LogItem item, DebeziumRecord record) {
    if (!settings.takeOverOffset().hasSent(item, 0)) {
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
      hold(
          lane >= 0
              ? lane
              : lanes.indexOf(
                  event.topic(), event.key(), requireNonNullElse(event.partition(), turn)),
          new Match.Finished(event),
          bytesOf(event.topic(), event.key(), event.headers()) + length(event.value()));
    }
  }

  @Override
  public void close() {
    if (plugins != null) {
      plugins.close();
    }
  }
}
