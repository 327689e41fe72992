package io.pgstream.job.cli;

import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;

/** Closes things in reverse order, when its block ends or the process is told to stop. */
@Internal
public final class Shutdown implements AutoCloseable {
  private final Deque<AutoCloseable> open = new ArrayDeque<>();
  private volatile boolean begun;

  public Shutdown() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "pgstream shutdown"));
  }

  public synchronized <T extends AutoCloseable> T closes(T resource) {
    open.push(resource);
    return resource;
  }

  public boolean hasBegun() {
    return begun;
  }

  @Override
  public synchronized void close() {
    begun = true;
    while (!open.isEmpty()) {
      IOUtils.closeQuietly(open.pop());
    }
  }
}
