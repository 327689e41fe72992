package io.pgstream.job.pipeline;

import io.pgstream.job.pipeline.wire.Batch;
import io.pgstream.job.pipeline.wire.Match;
import io.pgstream.job.pipeline.wire.RecordCounts;
import io.pgstream.udfs.format.StreamSettings;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.operators.TimestampedCollector;
import org.apache.flink.util.Collector;

/** {@link Formatting} as an operator. */
@Internal
public final class EnvelopeFunction<T> extends KeyedProcessFunction<Integer, Batch<Match>, T> {
  private static final long serialVersionUID = 1L;

  private final StreamSettings settings;
  private final EventForm<T> form;
  private final boolean isShuffled;
  private transient Formatting formatting;
  private transient RecordCounts records;

  public EnvelopeFunction(StreamSettings settings, EventForm<T> form, boolean isShuffled) {
    this.form = form;
    this.isShuffled = isShuffled;
    this.settings = settings;
  }

  @Override
  public void open(OpenContext context) {
    records = RecordCounts.ofTask(getRuntimeContext().getMetricGroup());
    formatting = new Formatting(settings, getRuntimeContext().getMetricGroup());
  }

  @Override
  public void processElement(Batch<Match> matches, Context context, Collector<T> out) {
    if (isShuffled) {
      records.received().inc(matches.items().size() - 1L);
    }
    // Each event has its own commit's time, not the batch's.
    TimestampedCollector<T> timed = (TimestampedCollector<T>) out;
    formatting.format(
        matches,
        form,
        event -> {
          timed.setAbsoluteTimestamp(form.describe(event).commitMillis());
          timed.collect(event);
        });
  }
}
