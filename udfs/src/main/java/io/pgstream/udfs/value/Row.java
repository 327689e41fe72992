package io.pgstream.udfs.value;

import static java.nio.charset.StandardCharsets.UTF_8;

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
 */
@Internal
public record Row(byte[] bytes, int[] bounds, List<Integer> garbled) {
  public Row(byte[] bytes, int[] bounds) {
    this(bytes, bounds, List.of());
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

  public int start(int column) {
    return bounds[2 * column];
  }

  public int end(int column) {
    return bounds[2 * column + 1];
  }

  public @Nullable String text(int column) {
    return isNull(column)
        ? null
        : new String(bytes, start(column), end(column) - start(column), UTF_8);
  }

  @Override
  public String toString() {
    return "Row of " + size();
  }
}
