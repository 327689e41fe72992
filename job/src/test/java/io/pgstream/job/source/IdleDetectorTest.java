package io.pgstream.job.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.runner.JobRun;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.clock.ManualClock;
import org.junit.jupiter.api.Test;

/** What Flink hears, through the enumerator. It takes fewer checkpoints during a "backlog". */
class IdleDetectorTest {
  private static final Duration LIMIT = Duration.ofSeconds(20);

  private final ManualClock clock = new ManualClock(123_456_789);
  private final List<Boolean> backlogReports = new ArrayList<>();

  /** A new reader's detector and a new enumerator, as at a start or after a failover. */
  private IdleDetector start(Duration limit) {
    @SuppressWarnings("unchecked")
    SplitEnumeratorContext<SourceSplit> flink =
        (SplitEnumeratorContext<SourceSplit>)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {SplitEnumeratorContext.class},
                (proxy, method, arguments) -> {
                  assertThat(method.getName()).isEqualTo("setIsProcessingBacklog");
                  return backlogReports.add((Boolean) arguments[0]);
                });
    LogEnumerator<SourceSplit> enumerator =
        new LogEnumerator<>(new JobRun(null, 1, null, "", null, 1, null, 1, ""), flink);
    return new IdleDetector(limit, event -> enumerator.handleSourceEvent(0, event), clock);
  }

  private void pollAfter(Duration time, IdleDetector detector) {
    clock.advanceTime(time);
    detector.reportIfIdle();
  }

  @Test
  void aStreamIsIdleOnceTheLimitHasPassedSinceItLastSent() {
    IdleDetector detector = start(LIMIT);
    pollAfter(LIMIT, detector);
    detector.recordSent();
    pollAfter(LIMIT, detector);
    assertThat(backlogReports).containsExactly(false);
    pollAfter(Duration.ofNanos(1), detector);
    pollAfter(LIMIT, detector);
    assertThat(backlogReports).containsExactly(false, true);
  }

  @Test
  void theNextEventEndsTheIdlenessAtOnce() {
    IdleDetector detector = start(LIMIT);
    pollAfter(LIMIT.plusNanos(1), detector);
    detector.recordSent();
    assertThat(backlogReports).containsExactly(true, false);
  }

  @Test
  void aFailoverWhileItIsIdleDoesNotLeaveTheCheckpointsRare() {
    pollAfter(LIMIT.plusNanos(1), start(LIMIT));
    start(LIMIT).reportIfIdle();
    assertThat(backlogReports).containsExactly(true, false);
  }

  @Test
  void withNoLimitFlinkHearsNothing() {
    IdleDetector detector = start(null);
    detector.recordSent();
    pollAfter(Duration.ofDays(1), detector);
    assertThat(backlogReports).isEmpty();
  }
}
