package io.pgstream.udfs.value;

import org.apache.flink.annotation.Internal;

/**
 * How large a row may be. The source omits a larger row's largest values, and an event that needs
 * one of them fails with a reason from here.
 */
@Internal
public final class RowLimit {
  /** An update has two rows, each is copied a few times, and the next is read meanwhile. */
  private static final int SHARE_OF_HEAP = 32;

  /** A table's definition, of up to 8 MB, is a row too and must arrive whole. */
  private static final int MIN_MEGABYTES = 10;

  /** So that the JSON of an update fits in an array. */
  private static final int MAX_MEGABYTES = 256;

  private static final int MEGABYTES =
      (int)
          Math.max(
              MIN_MEGABYTES,
              Math.min(MAX_MEGABYTES, (Runtime.getRuntime().maxMemory() / SHARE_OF_HEAP) >> 20));

  public static final int BYTES = MEGABYTES << 20;

  /** Metadata is parsed into a tree, which is many times larger than its text. */
  public static final int METADATA_BYTES = BYTES / 8;

  private RowLimit() {}

  public static String ofColumn(String name) {
    return reason("column \"" + name + "\"", "a row", MEGABYTES + " MB");
  }

  /** For an expression, whose label goes before it. */
  public static String ofRead() {
    return reason("a value that it reads", "a row", MEGABYTES + " MB");
  }

  public static String ofMetadata() {
    return reason("column \"metadata\"", "it", (METADATA_BYTES >> 10) + " kB");
  }

  public static String ofMessage() {
    return reason("the message", "it", MEGABYTES + " MB");
  }

  private static String reason(String subject, String limited, String limit) {
    return subject + " is too large: " + limited + " may have " + limit + " with this heap";
  }
}
