package io.pgstream.job.postgres;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** Shortens the server's messages that are too large to hold. */
@Internal
public interface Abridger {
  /**
   * Whether the driver gets this message as it is. If not, it may be asked again about the same
   * message.
   *
   * @param length that of the body
   */
  boolean passes(byte type, int length);

  /** Reads all of a body that did not pass, and returns the parts of the one that replaces it. */
  List<byte[]> abridge(DataInputStream body, int length) throws IOException;
}
