package io.pgstream.job.source;

import java.time.Duration;
import java.util.function.Consumer;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/** Tells the enumerator when the stream has sent nothing for a while, and when it sends again. */
final class IdleDetector {
  record Changed(boolean isIdle) implements SourceEvent {}

  private final @Nullable Duration after;
  private final Consumer<SourceEvent> toEnumerator;
  private long lastSent = System.nanoTime();

  /** Null at first, since Flink keeps what an earlier reader said through any failover. */
  private @Nullable Boolean isIdle;

  /**
   * @param after null if the stream is never to count as idle
   */
  IdleDetector(@Nullable Duration after, Consumer<SourceEvent> toEnumerator) {
    this.after = after;
    this.toEnumerator = toEnumerator;
  }

  void recordSent() {
    lastSent = System.nanoTime();
    set(false);
  }

  void reportIfIdle() {
    set(after != null && System.nanoTime() - lastSent > after.toNanos());
  }

  private void set(boolean now) {
    if (after != null && (isIdle == null || now != isIdle)) {
      isIdle = now;
      toEnumerator.accept(new Changed(now));
    }
  }
}
