package io.pgstream.job.source;

import java.time.Duration;
import java.util.function.Consumer;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.util.clock.Clock;
import org.apache.flink.util.clock.SystemClock;
import org.jspecify.annotations.Nullable;

/** Tells the enumerator when the stream has sent nothing for a while, and when it sends again. */
final class IdleDetector {
  record Changed(boolean isIdle) implements SourceEvent {}

  private final @Nullable Duration after;
  private final Consumer<SourceEvent> toEnumerator;
  private final Clock clock;
  private long lastSentNanos;

  /** Null at first, since Flink keeps what an earlier reader said through any failover. */
  private @Nullable Boolean isIdle;

  /**
   * @param after null if the stream is never to count as idle
   */
  IdleDetector(@Nullable Duration after, Consumer<SourceEvent> toEnumerator) {
    this(after, toEnumerator, SystemClock.getInstance());
  }

  IdleDetector(@Nullable Duration after, Consumer<SourceEvent> toEnumerator, Clock clock) {
    this.after = after;
    this.toEnumerator = toEnumerator;
    this.clock = clock;
    lastSentNanos = clock.relativeTimeNanos();
  }

  void recordSent() {
    lastSentNanos = clock.relativeTimeNanos();
    set(false);
  }

  void reportIfIdle() {
    set(after != null && clock.relativeTimeNanos() - lastSentNanos > after.toNanos());
  }

  private void set(boolean now) {
    if (after != null && (isIdle == null || now != isIdle)) {
      isIdle = now;
      toEnumerator.accept(new Changed(now));
    }
  }
}
