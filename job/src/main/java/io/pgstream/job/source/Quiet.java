package io.pgstream.job.source;

import java.time.Duration;
import java.util.function.Consumer;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/** Tells the enumerator when the stream has sent nothing for a while, and when it sends again. */
final class Quiet {
  record Changed(boolean isQuiet) implements SourceEvent {}

  private final @Nullable Duration after;
  private final Consumer<SourceEvent> toEnumerator;
  private long lastSent = System.nanoTime();

  /** Null at first, since Flink keeps what an earlier reader said through any failover. */
  private @Nullable Boolean isQuiet;

  /**
   * @param after null if the stream is never to count as quiet
   */
  Quiet(@Nullable Duration after, Consumer<SourceEvent> toEnumerator) {
    this.after = after;
    this.toEnumerator = toEnumerator;
  }

  void sent() {
    lastSent = System.nanoTime();
    set(false);
  }

  void look() {
    set(after != null && System.nanoTime() - lastSent > after.toNanos());
  }

  private void set(boolean now) {
    if (after != null && (isQuiet == null || now != isQuiet)) {
      isQuiet = now;
      toEnumerator.accept(new Changed(now));
    }
  }
}
