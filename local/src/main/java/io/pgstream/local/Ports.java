package io.pgstream.local;

import io.pgstream.job.PgstreamException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** Free ports on the loopback address. */
public final class Ports {
  private static final int COUNT = 4000;

  /**
   * Below the range from which the system gives ports to clients, so that none takes one first. A
   * port is bound only some time after it is found free, so each of the tests' JVMs has a range of
   * its own, numbered 1 to 3.
   */
  private static final int FIRST = 15_000 + COUNT * Integer.getInteger("pgstream.ports.range", 0);

  private static final AtomicInteger NEXT = new AtomicInteger(new Random().nextInt(COUNT));

  private Ports() {}

  public static int free() {
    for (int tries = 0; tries < COUNT; tries++) {
      int port = FIRST + NEXT.getAndIncrement() % COUNT;
      if (isFree(port)) {
        return port;
      }
    }
    throw new PgstreamException("There is no free port on 127.0.0.1.");
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
