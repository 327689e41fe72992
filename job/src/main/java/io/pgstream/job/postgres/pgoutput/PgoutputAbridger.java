package io.pgstream.job.postgres.pgoutput;

import io.pgstream.job.postgres.Abridger;
import io.pgstream.job.postgres.BoundedRow;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * Omits what is too large of a row or a logical message, in either transport. No message is
 * dropped, so a position means the same at any limit.
 */
@Internal
public record PgoutputAbridger(int limitBytes) implements Abridger {
  /** Beside pgoutput's own kinds of column. */
  static final byte OMITTED_COLUMN = 'x';

  /** In place of the length of a logical message's content. */
  static final int OMITTED_CONTENT = -1;

  private static final byte COPY_DATA = 'd';
  private static final int MAX_PREFIX_BYTES = 1024;

  /** A 'w', two LSNs and a time. */
  private static final int XLOG_DATA_HEADER_BYTES = 25;

  /** The number of fields, the LSN with its length, and the length of the data. */
  private static final int COPY_ROW_HEADER_BYTES = 18;

  /** It begins with "PGCOPY", and comes with the first row. */
  private static final int COPY_FILE_HEADER_BYTES = 19;

  @Override
  public boolean passes(byte type, int length) {
    return type != COPY_DATA || BoundedRow.surelyFits(length, limitBytes);
  }

  @Override
  public List<byte[]> abridge(DataInputStream in, int length) throws IOException {
    List<byte[]> parts = new ArrayList<>();
    int header =
        switch (copyByte(in, parts)) {
          case 'w' -> XLOG_DATA_HEADER_BYTES;
          case 'P' -> COPY_FILE_HEADER_BYTES + COPY_ROW_HEADER_BYTES;
          default -> COPY_ROW_HEADER_BYTES;
        };
    parts.add(in.readNBytes(header - 1));
    byte type = copyByte(in, parts);
    int rest = length - header - 1;
    switch (type) {
      case 'I', 'U', 'D' -> {
        parts.add(in.readNBytes(Integer.BYTES));
        boolean isOldRow = copyByte(in, parts) != 'N';
        parts.addAll(row(in));
        if (type == 'U' && isOldRow) {
          copyByte(in, parts);
          parts.addAll(row(in));
        }
      }
      case 'M' -> {
        parts.add(in.readNBytes(1 + Long.BYTES));
        parts.addAll(message(in, rest - 1 - Long.BYTES));
      }
      default -> parts.add(in.readNBytes(rest));
    }
    return parts;
  }

  private static byte copyByte(DataInputStream in, List<byte[]> parts) throws IOException {
    byte next = in.readByte();
    parts.add(new byte[] {next});
    return next;
  }

  private List<byte[]> row(DataInputStream in) throws IOException {
    BoundedRow row = new BoundedRow(limitBytes, new byte[] {'t'}, new byte[] {OMITTED_COLUMN});
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      byte kind = in.readByte();
      if (kind == 't') {
        row.read(in, in.readInt());
      } else {
        row.add(new byte[] {kind});
      }
    }
    return row.parts();
  }

  /**
   * A logical message that is too large keeps the start of its prefix, which says whether it is
   * wanted.
   */
  private List<byte[]> message(DataInputStream in, int length) throws IOException {
    byte[] start = in.readNBytes(Math.min(length, MAX_PREFIX_BYTES + 1));
    int prefix = 0;
    while (prefix < MAX_PREFIX_BYTES && start[prefix] != 0) {
      prefix++;
    }
    if (start[prefix] == 0 && length <= limitBytes) {
      return List.of(start, in.readNBytes(length - start.length));
    }
    in.skipNBytes(length - start.length);
    return List.of(
        ByteBuffer.allocate(prefix + 1 + Integer.BYTES)
            .put(start, 0, prefix)
            .put((byte) 0)
            .putInt(OMITTED_CONTENT)
            .array());
  }
}
