package io.pgstream.job.postgres;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A thread that repeats a step until it is closed or the step fails. */
public final class Background implements AutoCloseable {
  public interface Step {
    void run() throws Exception;
  }

  private final Thread thread;
  private volatile boolean closed;

  private Background(String name, Duration pause, Step step, Consumer<Throwable> onFailure) {
    thread =
        new Thread(
            () -> {
              try {
                while (!closed) {
                  step.run();
                  TimeUnit.NANOSECONDS.sleep(pause.toNanos());
                }
              } catch (Throwable e) {
                if (!closed) {
                  onFailure.accept(e);
                }
              }
            },
            name);
    thread.setDaemon(true);
  }

  public static Background once(String name, Step step, Consumer<Throwable> onFailure) {
    // The pause never ends but by closing.
    return repeat(name, Duration.ofNanos(Long.MAX_VALUE), step, onFailure);
  }

  public static Background repeat(
      String name, Duration pause, Step step, Consumer<Throwable> onFailure) {
    Background background = new Background(name, pause, step, onFailure);
    background.thread.start();
    return background;
  }

  /** Does not wait. A step that is blocked on a socket ends when its owner closes that. */
  @Override
  public void close() {
    closed = true;
    thread.interrupt();
  }
}
