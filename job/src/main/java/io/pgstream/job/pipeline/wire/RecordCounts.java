package io.pgstream.job.pipeline.wire;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.flink.runtime.metrics.groups.InternalOperatorMetricGroup;
import org.apache.flink.runtime.metrics.groups.TaskIOMetricGroup;

/**
 * The counts of a task's records that Flink's web UI shows. Between tasks Flink counts a batch as
 * one, and a message about a commit too, so the operators there make up the difference.
 */
@Internal
public record RecordCounts(Counter received, Counter sent) {
  /** Outside a task, as in a test of one operator, it counts for nobody. */
  public static RecordCounts ofTask(MetricGroup operator) {
    if (operator instanceof InternalOperatorMetricGroup group) {
      TaskIOMetricGroup task = group.getTaskIOMetricGroup();
      return new RecordCounts(task.getNumRecordsInCounter(), task.getNumRecordsOutCounter());
    }
    return new RecordCounts(new SimpleCounter(), new SimpleCounter());
  }
}
