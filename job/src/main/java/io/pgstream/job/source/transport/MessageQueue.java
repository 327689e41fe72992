package io.pgstream.job.source.transport;

import io.pgstream.job.postgres.pgoutput.Message;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Hands messages from the socket's thread to the task's. It is small, which bounds the memory. */
@Internal
public final class MessageQueue {
  private final BlockingQueue<List<Message>> queue = new ArrayBlockingQueue<>(4);
  private CompletableFuture<Void> available = new CompletableFuture<>();
  private volatile @Nullable Throwable failure;

  /** Returns false if there was no room in that time. */
  boolean offer(List<Message> messages, Duration wait) throws InterruptedException {
    boolean accepted = queue.offer(messages, wait.toNanos(), TimeUnit.NANOSECONDS);
    wake();
    return accepted;
  }

  /** Has the task poll once, though the log has nothing new. */
  public void wakeUp() {
    if (queue.offer(List.of())) {
      wake();
    }
  }

  /** Makes the next poll throw. Only the first failure is kept, since it is the cause. */
  public synchronized void fail(Throwable cause) {
    if (failure == null) {
      failure = cause;
    }
    wake();
  }

  public @Nullable List<Message> poll() {
    Throwable cause = failure;
    if (cause != null) {
      ExceptionUtils.rethrow(cause);
    }
    return queue.poll();
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  public synchronized CompletableFuture<Void> whenAvailable() {
    if (available.isDone() && queue.isEmpty() && failure == null) {
      available = new CompletableFuture<>();
    }
    return available;
  }

  private synchronized void wake() {
    available.complete(null);
  }
}
