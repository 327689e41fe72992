package io.pgstream.job.operators;

import io.pgstream.event.Event;
import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.udfs.format.StreamSettings;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.operators.TimestampedCollector;
import org.apache.flink.util.Collector;

/** {@link Formatting} as an operator. */
@Internal
public final class EnvelopeFunction extends KeyedProcessFunction<Integer, Batch<Match>, Event> {
  private static final long serialVersionUID = 1L;

  private final StreamSettings settings;
  private transient Formatting formatting;

  public EnvelopeFunction(StreamSettings settings) {
    this.settings = settings;
  }

  @Override
  public void open(OpenContext context) {
    formatting = new Formatting(settings, getRuntimeContext().getMetricGroup());
  }

  @Override
  public void processElement(Batch<Match> matches, Context context, Collector<Event> out) {
    // Each event has its own commit's time, not the batch's.
    TimestampedCollector<Event> timed = (TimestampedCollector<Event>) out;
    formatting.format(
        matches,
        event -> {
          timed.setAbsoluteTimestamp(event.commitMillis());
          timed.collect(event);
        });
  }
}
