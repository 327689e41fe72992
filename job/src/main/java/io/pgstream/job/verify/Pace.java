package io.pgstream.job.verify;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.annotation.Internal;

/**
 * Keeps work to so many rows a second, with bursts of at most a second's worth. It is for one
 * thread.
 */
@Internal
public final class Pace {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  private final int perSecond;
  private long paidUntilNanos = System.nanoTime();

  public Pace(int perSecond) {
    this.perSecond = perSecond;
  }

  public static Pace unlimited() {
    return new Pace(Integer.MAX_VALUE);
  }

  int perSecond() {
    return perSecond;
  }

  void take(int rows) {
    long now = System.nanoTime();
    long ahead = Math.max(paidUntilNanos - now, -SECOND) + rows * SECOND / perSecond;
    paidUntilNanos = now + ahead;
    // A shorter wait takes longer than it should, and the next one makes up for it.
    if (ahead > SECOND / 100) {
      LockSupport.parkNanos(ahead);
    }
  }
}
