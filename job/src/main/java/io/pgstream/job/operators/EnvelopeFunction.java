package io.pgstream.job.operators;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.event.Event;
import io.pgstream.udfs.event.Rule;
import io.pgstream.udfs.event.StreamSettings;
import io.pgstream.udfs.event.Transactions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Builds each event. It keeps nothing in checkpoints: a lane is told of a table before its changes.
 */
public final class EnvelopeFunction extends KeyedProcessFunction<Integer, Batch<Match>, Event> {
  private static final long serialVersionUID = 1L;

  private final StreamSettings settings;

  /**
   * By lane, then by table: a scheduler that shrinks the job can give one subtask several lanes.
   */
  private transient Map<Integer, Map<Integer, List<Rule>>> rules;

  private transient EventMetrics metrics;

  public EnvelopeFunction(StreamSettings settings) {
    this.settings = settings;
  }

  @Override
  public void open(OpenContext context) {
    rules = new HashMap<>();
    metrics = new EventMetrics(getRuntimeContext().getMetricGroup());
  }

  @Override
  public void processElement(Batch<Match> matches, Context context, Collector<Event> out) {
    Map<Integer, List<Rule>> byTable =
        rules.computeIfAbsent(matches.lane(), lane -> new HashMap<>());
    for (Table table : matches.tables()) {
      byTable.put(table.oid(), Rule.compile(table, settings));
    }
    for (Match match : matches.items()) {
      if (match.rule() == Match.BOUNDARY) {
        out.collect(
            Transactions.event(
                match.change(), match.part(), requireNonNull(match.transaction()), settings));
        continue;
      }
      Rule rule = requireNonNull(byTable.get(match.change().table())).get(match.rule());
      Event event = rule.build(match.change(), match.part(), match.transaction());
      metrics.count(event);
      out.collect(event);
    }
    metrics.emitted(matches.items().get(matches.items().size() - 1).change().commit());
  }
}
