package io.pgstream.job.cli;

import io.pgstream.job.ProgressListener;
import java.time.Duration;

/** One line on standard error that shows how far a command has got. */
final class ProgressBar implements ProgressListener, AutoCloseable {
  private static final int WIDTH = 30;
  private static final Duration INTERVAL = Duration.ofMillis(250);

  private final EscapingWriter err;
  private long dueAt;
  private int length;

  /**
   * @param delay a command that ends sooner shows none
   */
  ProgressBar(EscapingWriter err, Duration delay) {
    this.err = err;
    dueAt = System.nanoTime() + delay.toNanos();
  }

  ProgressBar(EscapingWriter err) {
    this(err, Duration.ofSeconds(5));
  }

  @Override
  public void show(String unit, long done, long total) {
    if (System.nanoTime() - dueAt >= 0) {
      dueAt = System.nanoTime() + INTERVAL.toNanos();
      int filled = (int) Math.min(WIDTH, WIDTH * done / Math.max(1, total));
      draw(
          "["
              + "#".repeat(filled)
              + " ".repeat(WIDTH - filled)
              + "] "
              + done
              + " of about "
              + Math.max(done, total)
              + " "
              + unit);
    }
  }

  private void draw(String line) {
    err.carriageReturn();
    err.print(line + " ".repeat(Math.max(0, length - line.length())));
    if (line.isEmpty()) {
      err.carriageReturn();
    }
    err.flush();
    length = line.length();
  }

  /** Clears the line. */
  @Override
  public void close() {
    if (length > 0) {
      draw("");
    }
  }
}
