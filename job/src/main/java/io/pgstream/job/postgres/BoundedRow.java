package io.pgstream.job.postgres;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * Reads a row's values as they arrive, and omits the largest until the rest are within a limit. So
 * a small key is kept when a large value is omitted, whichever comes first in the row.
 */
@Internal
public final class BoundedRow {
  /** What JSON makes of most control characters, and so what each of those counts as. */
  private static final int ESCAPE_BYTES = 6;

  private record Kept(int column, long size) {}

  private final int limit;
  private final byte[] prefix;
  private final byte[] omitted;
  private final List<List<byte[]>> columns = new ArrayList<>();
  private final Queue<Kept> largestFirst =
      new PriorityQueue<>(Comparator.comparingLong(Kept::size).reversed());
  private long size;

  /**
   * @param prefix what goes before a kept value's length
   * @param omitted what stands for an omitted value and its length
   */
  public BoundedRow(int limit, byte[] prefix, byte[] omitted) {
    this.limit = limit;
    this.prefix = prefix;
    this.omitted = omitted;
  }

  /** Whether a message of this length is within the limit, whatever its bytes. */
  public static boolean surelyFits(int length, int limit) {
    return length <= limit / ESCAPE_BYTES;
  }

  /** Adds a column that has no value to read. */
  public void add(byte[] column) {
    columns.add(List.of(column));
  }

  public void read(DataInputStream in, int length) throws IOException {
    if (length > limit) {
      in.skipNBytes(length);
      add(omitted);
      return;
    }
    byte[] value = new byte[length];
    in.readFully(value);
    Kept kept = new Kept(columns.size(), sizeOf(value));
    columns.add(List.of(prefix, ByteBuffer.allocate(Integer.BYTES).putInt(length).array(), value));
    largestFirst.add(kept);
    size += kept.size();
    while (size > limit) {
      Kept largest = largestFirst.remove();
      columns.set(largest.column(), List.of(omitted));
      size -= largest.size();
    }
  }

  private static long sizeOf(byte[] value) {
    long size = 0;
    for (byte b : value) {
      size += b >= 0 && b < ' ' && b != '\n' && b != '\r' && b != '\t' ? ESCAPE_BYTES : 1;
    }
    return size;
  }

  /** The number of columns, and then each, as the protocol has them. */
  public List<byte[]> parts() {
    byte[] count = ByteBuffer.allocate(Short.BYTES).putShort((short) columns.size()).array();
    return Stream.concat(Stream.of(count), columns.stream().flatMap(List::stream)).toList();
  }
}
