package io.pgstream.job.operators;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.event.Route;
import io.pgstream.udfs.event.Rule;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Finds who wants each change and where it goes. It keeps nothing in checkpoints: after a restore
 * the source announces each table again.
 */
public final class MatchFunction extends ProcessFunction<Batch<Change>, Batch<Match>> {
  private static final long serialVersionUID = 1L;

  /** A table's rules, and the lanes that have been told of this version of it. */
  private record Known(Table table, List<Rule> rules, BitSet told) {}

  private final String defaultTopic;
  private final Lanes lanes;
  private transient Map<Integer, Known> tables;
  private transient int turn;
  private transient Counter filtered;

  public MatchFunction(String defaultTopic, Lanes lanes) {
    this.defaultTopic = defaultTopic;
    this.lanes = lanes;
  }

  @Override
  public void open(OpenContext context) {
    tables = new HashMap<>();
    filtered = getRuntimeContext().getMetricGroup().counter("filteredEvents");
  }

  @Override
  public void processElement(Batch<Change> changes, Context context, Collector<Batch<Match>> out) {
    for (Table table : changes.tables()) {
      tables.put(table.oid(), new Known(table, Rule.compile(table, defaultTopic), new BitSet()));
    }
    List<Batch<Match>> batches =
        lanes.keys().stream()
            .map(key -> new Batch<Match>(key, new ArrayList<>(), new ArrayList<>()))
            .toList();
    turn++;
    for (Change change : changes.items()) {
      Known known = requireNonNull(tables.get(change.table()));
      for (int rule = 0; rule < known.rules().size(); rule++) {
        Route route = known.rules().get(rule).route(change);
        if (route != null) {
          int lane = lanes.indexOf(route, turn);
          if (!known.told().get(lane)) {
            known.told().set(lane);
            batches.get(lane).tables().add(known.table());
          }
          batches.get(lane).items().add(new Match(change, rule, route));
        } else if (known.rules().get(rule).covers(change.operation())) {
          filtered.inc();
        }
      }
    }
    for (Batch<Match> batch : batches) {
      if (!batch.items().isEmpty()) {
        out.collect(batch);
      }
    }
  }
}
