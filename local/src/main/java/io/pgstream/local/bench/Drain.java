package io.pgstream.local.bench;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;

/**
 * One timed run. The clock runs from the topic's first record until its last is committed, so
 * nobody's start counts. Nothing consumes meanwhile, since that would take from the cores.
 *
 * @param cpuSeconds of the contender's own process, on that clock
 */
record Drain(double rate, double cpuSeconds, double peakMegabytes) {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration SETTLED = Duration.ofMillis(1500);
  private static final Duration STALLED = Duration.ofMinutes(2);

  private record Sample(long nanos, long offset, double cpuSeconds) {}

  static Drain of(Heat heat) throws Exception {
    Drain drain;
    Sample last;
    try (Child child = heat.start()) {
      Sample first = watch(heat, child, IsolationLevel.READ_UNCOMMITTED, 1, Duration.ZERO);
      // Commit markers take offsets too, so the count alone does not prove the end.
      last = watch(heat, child, IsolationLevel.READ_COMMITTED, heat.backlog().changes(), SETTLED);
      drain =
          new Drain(
              Math.max(1, heat.backlog().changes() - first.offset())
                  * 1e9
                  / (last.nanos() - first.nanos()),
              last.cpuSeconds() - first.cpuSeconds(),
              child.peakMegabytes());
    }
    Audit audit = new Audit(heat.backlog());
    try (KafkaConsumer<byte[], byte[]> consumer = heat.consumer()) {
      while (consumer.position(heat.partition()) < last.offset()) {
        consumer.poll(POLL).forEach(record -> audit.note(record.value()));
      }
    }
    audit.requireWhole(heat.contender().name());
    heat.rig().admin().deleteTopics(List.of(heat.topic())).all().get();
    Rig.progress(
        "%s: %,.0f a second, %.1f CPU s",
        heat.contender().name(), drain.rate(), drain.cpuSeconds());
    return drain;
  }

  /** The topic's last move, once it has reached an offset and then stood still for a time. */
  private static Sample watch(
      Heat heat, Child child, IsolationLevel level, long offset, Duration still) throws Exception {
    Sample moved = new Sample(System.nanoTime(), 0, 0);
    while (true) {
      long end =
          heat.rig()
              .admin()
              .listOffsets(
                  Map.of(heat.partition(), OffsetSpec.latest()), new ListOffsetsOptions(level))
              .partitionResult(heat.partition())
              .get()
              .offset();
      if (end > moved.offset()) {
        moved = new Sample(System.nanoTime(), end, child.cpuSeconds());
      }
      long quiet = System.nanoTime() - moved.nanos();
      if (end >= offset && quiet >= still.toNanos()) {
        return moved;
      } else if (quiet > STALLED.toNanos()) {
        throw child.failure("has stalled after " + end + " records");
      }
      child.requireAlive();
      // Asking costs the broker time, so it is done often only where the clock can start or stop.
      LockSupport.parkNanos(POLL.toNanos() * (offset > 1 && end < offset * 0.8 ? 10 : 1));
    }
  }

  static Drain median(List<Drain> drains) {
    return new Drain(
        Report.median(drains, Drain::rate),
        Report.median(drains, Drain::cpuSeconds),
        Report.median(drains, Drain::peakMegabytes));
  }
}
