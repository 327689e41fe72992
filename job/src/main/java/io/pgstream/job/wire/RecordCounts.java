package io.pgstream.job.wire;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.flink.metrics.groups.OperatorIOMetricGroup;
import org.apache.flink.runtime.metrics.groups.InternalOperatorIOMetricGroup;
import org.apache.flink.runtime.metrics.groups.InternalOperatorMetricGroup;
import org.apache.flink.runtime.metrics.groups.TaskIOMetricGroup;

/**
 * The counts of a task's records that Flink's web UI shows. Flink counts only what crosses between
 * tasks, and a batch as one, so each end of the pipeline makes up the difference here.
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

  /** For a source, whose own count of what it has read does not reach its task. */
  public static void showInput(OperatorIOMetricGroup source) {
    if (source instanceof InternalOperatorIOMetricGroup group) {
      group.reuseInputMetricsForTask();
    }
  }

  /** Likewise for what a sink has written. */
  public static void showOutput(OperatorIOMetricGroup sink) {
    if (sink instanceof InternalOperatorIOMetricGroup group) {
      group.reuseOutputMetricsForTask();
    }
  }
}
