package io.pgstream.job.source.transport;

import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import javax.net.SocketFactory;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Sockets that read heavy traffic in large batches. Postgres sends each message of the log by
 * itself. While a reader keeps the socket empty, each is a packet, which costs the server more than
 * decoding it did. Left unread for a moment, they queue up and travel together. Light traffic is
 * read at once. On an idle stream, the driver's poll of a millisecond waits longer, so that an idle
 * job sleeps.
 */
@Internal
public final class PacedSockets extends SocketFactory {
  private static final int BUFFER_BYTES = 128 * 1024;

  private static final long PAUSE_NANOS = Duration.ofMillis(20).toNanos();

  /**
   * At least this much is read between two pauses, which allows 35 MB a second with any buffer
   * size.
   */
  private static final int BURST_BYTES = 768 * 1024;

  /** Traffic is heavy if {@link #BURST_BYTES} arrive within this time. */
  private static final long WINDOW_NANOS = 3 * PAUSE_NANOS;

  private static final int POLL_MILLIS = 1;
  private static final int QUIET_POLL_MILLIS = 200;

  private static final class Paced extends FilterInputStream {
    private final Socket socket;
    private boolean quiet;
    private long windowStart = System.nanoTime();
    private long windowBytes;
    private long readsAt = windowStart;

    Paced(Socket socket, InputStream in) {
      super(in);
      this.socket = socket;
    }

    @Override
    public int read(byte[] bytes, int from, int length) throws IOException {
      LockSupport.parkNanos(readsAt - System.nanoTime());
      if (quiet && socket.getSoTimeout() == POLL_MILLIS) {
        socket.setSoTimeout(QUIET_POLL_MILLIS); // The driver puts its own back after each poll.
      }
      quiet = true; // It stays so if the read times out.
      int count = in.read(bytes, from, length);
      quiet = false;
      windowBytes += count;
      long now = System.nanoTime();
      boolean isBurst = windowBytes >= BURST_BYTES;
      if (count < length
          && (isBurst || now - windowStart > WINDOW_NANOS)
          && in.available() < BUFFER_BYTES / 16) {
        readsAt = isBurst ? now + PAUSE_NANOS : now;
        windowStart = now;
        windowBytes = 0;
      }
      return count;
    }
  }

  @Override
  public Socket createSocket() {
    return new Socket() {
      private @Nullable InputStream input;

      @Override
      public synchronized InputStream getInputStream() throws IOException {
        if (input == null) {
          input = new BufferedInputStream(new Paced(this, super.getInputStream()), BUFFER_BYTES);
        }
        return input;
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw connectsItself();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw connectsItself();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort) {
    throw connectsItself();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
    throw connectsItself();
  }

  private static UnsupportedOperationException connectsItself() {
    return new UnsupportedOperationException("The driver connects its sockets itself");
  }
}
