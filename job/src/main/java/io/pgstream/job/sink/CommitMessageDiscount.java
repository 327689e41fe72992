package io.pgstream.job.sink;

import io.pgstream.job.pipeline.wire.RecordCounts;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;

/**
 * Keeps the messages about commits out of the count of the events that the sink's task has sent.
 */
@Internal
public final class CommitMessageDiscount<T> extends RichFilterFunction<T> {
  private static final long serialVersionUID = 1L;

  private transient RecordCounts records;

  @Override
  public void open(OpenContext context) {
    records = RecordCounts.ofTask(getRuntimeContext().getMetricGroup());
  }

  @Override
  public boolean filter(T message) {
    records.sent().dec();
    return true;
  }
}
