package io.pgstream.job.operators;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.event.Part;
import io.pgstream.udfs.event.Rule;
import io.pgstream.udfs.event.StreamSettings;
import io.pgstream.udfs.event.Transactions;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Finds who wants each change and where it goes. Its only state is the count of an open
 * transaction's events: after a restore the source announces each table again.
 */
public final class MatchFunction extends ProcessFunction<Batch<Change>, Batch<Match>>
    implements CheckpointedFunction {
  private static final long serialVersionUID = 1L;

  /** A table's rules, and the lanes that have been told of this version of it. */
  private record Known(Table table, List<Rule> rules, BitSet told) {}

  private final StreamSettings settings;
  private final Lanes lanes;
  private transient Map<Integer, Known> tables;
  private transient int turn;
  private transient Counter filtered;

  @SuppressWarnings("NullAway.Init") // Flink initializes the state before anything else.
  private transient Transactions transactions;

  @SuppressWarnings("NullAway.Init")
  private transient ListState<Map<String, Long>> counts;

  public MatchFunction(StreamSettings settings, Lanes lanes) {
    this.settings = settings;
    this.lanes = lanes;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    counts =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>(
                    "transaction-counts-1", Types.MAP(Types.STRING, Types.LONG)));
    Map<String, Long> restored = new HashMap<>();
    counts.get().forEach(restored::putAll);
    transactions = new Transactions(settings.debezium().transactions() ? restored : Map.of());
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    // Only the first subtask gets changes, and a rescale gives a list's only item to that one.
    boolean first = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0;
    counts.update(first ? List.of(transactions.counts()) : List.of());
  }

  @Override
  public void open(OpenContext context) {
    tables = new HashMap<>();
    filtered = getRuntimeContext().getMetricGroup().counter("filteredEvents");
  }

  @Override
  public void processElement(Batch<Change> changes, Context context, Collector<Batch<Match>> out) {
    for (Table table : changes.tables()) {
      tables.put(table.oid(), new Known(table, Rule.compile(table, settings), new BitSet()));
    }
    List<Batch<Match>> batches =
        lanes.keys().stream()
            .map(key -> new Batch<Match>(key, new ArrayList<>(), new ArrayList<>()))
            .toList();
    turn++;
    for (Change change : changes.items()) {
      if (!change.isCommitMark()) {
        match(change, requireNonNull(tables.get(change.table())), batches);
      } else if (transactions.isOpen()) {
        addBoundary(change, batches);
      }
    }
    for (Batch<Match> batch : batches) {
      if (!batch.items().isEmpty()) {
        out.collect(batch);
      }
    }
  }

  private void match(Change change, Known known, List<Batch<Match>> batches) {
    for (int index = 0; index < known.rules().size(); index++) {
      Rule rule = known.rules().get(index);
      List<Part> parts = rule.route(change);
      if (parts.isEmpty() && rule.covers(change.operation())) {
        filtered.inc();
      }
      for (Part part : parts) {
        String transaction = null;
        if (rule.isCounted() && part.kind() != Part.Kind.TOMBSTONE) {
          if (!transactions.isOpen()) {
            addBoundary(change, batches);
          }
          transaction = transactions.count(change, known.table().qualifiedName());
        }
        int lane = lanes.indexOf(part.route(), turn);
        if (!known.told().get(lane)) {
          known.told().set(lane);
          batches.get(lane).tables().add(known.table());
        }
        batches.get(lane).items().add(new Match(change, index, part, transaction));
      }
    }
  }

  /** All in one lane, so that their topic has them in order. */
  private void addBoundary(Change change, List<Batch<Match>> batches) {
    batches
        .get(0)
        .items()
        .add(
            new Match(
                change,
                Match.BOUNDARY,
                Transactions.part(change, settings),
                transactions.boundary(change)));
  }
}
