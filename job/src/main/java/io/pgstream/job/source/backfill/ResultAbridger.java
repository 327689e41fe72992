package io.pgstream.job.source.backfill;

import io.pgstream.job.postgres.Abridger;
import io.pgstream.job.postgres.BoundedRow;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Omits what is too large of a query's rows, and ends a result that has too many wide ones. */
final class ResultAbridger implements Abridger {
  /**
   * Makes the driver close the connection, so that Postgres does not send the rest of the result.
   */
  static final class Overflow extends IOException {
    private static final long serialVersionUID = 1L;

    final int fittingRows;

    Overflow(int fittingRows) {
      super("The result is too large to hold");
      this.fittingRows = fittingRows;
    }
  }

  private static final byte DATA_ROW = 'D';
  private static final byte[] NULL = {-1, -1, -1, -1};

  /** One zero byte, which no text in Postgres has. */
  private static final byte[] OMITTED = {0, 0, 0, 1, 0};

  private final int limitBytes;
  private boolean limitsResults;
  private long resultBytes;
  private int rows;

  ResultAbridger(int limitBytes) {
    this.limitBytes = limitBytes;
  }

  /** Whether a result's rows together have the limit too, and not only each. */
  void limitResults(boolean limits) {
    limitsResults = limits;
  }

  static boolean isOmitted(byte @Nullable [] value) {
    return value != null && value.length == 1 && value[0] == 0;
  }

  @Override
  public boolean passes(byte type, int length) {
    if (type != DATA_ROW) {
      resultBytes = 0;
      rows = 0;
      return true;
    }
    return BoundedRow.surelyFits(length, limitBytes) && admit(length);
  }

  private boolean admit(int length) {
    if (limitsResults && rows > 0 && resultBytes + length > limitBytes) {
      return false;
    }
    resultBytes += length;
    rows++;
    return true;
  }

  @Override
  public List<byte[]> abridge(DataInputStream in, int length) throws IOException {
    BoundedRow row = new BoundedRow(limitBytes, new byte[0], OMITTED);
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      int valueLength = in.readInt();
      if (valueLength < 0) {
        row.add(NULL);
      } else {
        row.read(in, valueLength);
      }
    }
    List<byte[]> parts = row.parts();
    if (!admit(parts.stream().mapToInt(part -> part.length).sum())) {
      throw new Overflow(rows);
    }
    return parts;
  }
}
