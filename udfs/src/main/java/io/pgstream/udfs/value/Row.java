package io.pgstream.udfs.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A row as Postgres sent it: each column a stretch of UTF-8 text in one shared buffer.
 *
 * @param bounds for column {@code i}, its start at {@code 2i} (negative for NULL) and its end at
 *     {@code 2i + 1}
 * @param garbled the columns that had bytes with no UTF-8 form, which have been replaced
 * @param hasOmitted whether any value is {@link #OMITTED}
 * @param unconcealed the row with its secrets, for expressions; null if none was taken out
 */
@Internal
public record Row(
    byte[] bytes,
    int[] bounds,
    List<Integer> garbled,
    boolean hasOmitted,
    @Nullable Row unconcealed) {
  /** The start of a value that the log does not have. It counts as null too. */
  public static final int ABSENT = -2;

  /**
   * The start of a value that was left out for the {@link RowLimit}. It has no bytes, so {@link
   * #isNull} is true of it: whatever would send or read it must ask {@link #isOmitted} first.
   */
  public static final int OMITTED = -3;

  public Row(byte[] bytes, int[] bounds) {
    this(bytes, bounds, List.of(), false, null);
  }

  /** With other values, but absent or omitted where this row is. */
  public Row withValues(
      List<byte @Nullable []> values, List<Integer> newGarbled, @Nullable Row newUnconcealed) {
    Row made = ofUtf8(values);
    for (int i = 0; i < size(); i++) {
      made.bounds[2 * i] = isAbsent(i) || isOmitted(i) ? start(i) : made.bounds[2 * i];
    }
    return new Row(made.bytes, made.bounds, newGarbled, hasOmitted, newUnconcealed);
  }

  public Row omitting(int column) {
    int[] marked = bounds.clone();
    marked[2 * column] = OMITTED;
    return new Row(bytes, marked, garbled, true, unconcealed);
  }

  /** For an old row that is only a key: the log gives its other columns as nulls. */
  public Row asKeyAlone() {
    int[] marked = bounds.clone();
    for (int i = 0; i < size(); i++) {
      marked[2 * i] = isNull(i) && !isOmitted(i) ? ABSENT : start(i);
    }
    return new Row(bytes, marked, garbled, hasOmitted, null);
  }

  public static Row of(List<? extends @Nullable String> values) {
    List<byte @Nullable []> encoded = new ArrayList<>();
    for (String value : values) {
      encoded.add(value == null ? null : value.getBytes(UTF_8));
    }
    return ofUtf8(encoded);
  }

  public static Row ofUtf8(List<byte @Nullable []> values) {
    int[] bounds = new int[2 * values.size()];
    int size = 0;
    for (int i = 0; i < values.size(); i++) {
      byte[] value = values.get(i);
      bounds[2 * i] = value == null ? -1 : size;
      size += value == null ? 0 : value.length;
      bounds[2 * i + 1] = size;
    }
    byte[] bytes = new byte[size];
    for (int i = 0; i < values.size(); i++) {
      byte[] value = values.get(i);
      if (value != null) {
        System.arraycopy(value, 0, bytes, bounds[2 * i], value.length);
      }
    }
    return new Row(bytes, bounds);
  }

  public int size() {
    return bounds.length / 2;
  }

  public boolean isNull(int column) {
    return bounds[2 * column] < 0;
  }

  public boolean isAbsent(int column) {
    return bounds[2 * column] == ABSENT;
  }

  public boolean isOmitted(int column) {
    return bounds[2 * column] == OMITTED;
  }

  public int start(int column) {
    return bounds[2 * column];
  }

  public int end(int column) {
    return bounds[2 * column + 1];
  }

  /** Throws {@link InvalidValueException} if the value was omitted. */
  public @Nullable String text(int column) {
    if (isOmitted(column)) {
      throw new InvalidValueException(RowLimit.ofRead(), true);
    }
    return isNull(column)
        ? null
        : new String(bytes, start(column), end(column) - start(column), UTF_8);
  }

  @Override
  public String toString() {
    return "Row of " + size();
  }
}
