package io.pgstream.job.operators;

import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.event.Event;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/** Counts events by operation and by subscription, and times the latest. */
final class EventMetrics {
  private final MetricGroup group;
  private final Map<Operation, Counter> byOperation = new EnumMap<>(Operation.class);
  private final Map<String, Counter> bySubscription = new HashMap<>();
  private final Counter manual;
  private volatile long lag;

  EventMetrics(MetricGroup group) {
    this.group = group;
    for (Operation operation : Operation.values()) {
      byOperation.put(operation, group.addGroup("operation", operation.name()).counter("events"));
    }
    manual = group.addGroup("operation", "MANUAL").counter("events");
    group.gauge("commitToEmitLagMs", () -> lag);
  }

  void count(Event event) {
    byOperation.getOrDefault(event.origin().operation(), manual).inc();
    String subscription = event.origin().subscription();
    if (subscription != null) {
      bySubscription
          .computeIfAbsent(
              subscription, key -> group.addGroup("subscription", key).counter("events"))
          .inc();
    }
  }

  void emitted(Commit commit) {
    lag = System.currentTimeMillis() - commit.millis();
  }
}
