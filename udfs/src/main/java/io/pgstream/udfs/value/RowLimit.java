package io.pgstream.udfs.value;

import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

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

  private static final String TOO_LARGE = " is too large: ";
  private static final String WITH_THIS_HEAP = " with this heap";

  private static final String EXCESS = TOO_LARGE + "[a-z ]+ may have \\d+ [kM]B" + WITH_THIS_HEAP;
  private static final Pattern ANY_REASON = Pattern.compile(EXCESS);
  private static final Pattern COLUMN_REASON = Pattern.compile("column \".{1,63}\"" + EXCESS);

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
    return subject + TOO_LARGE + limited + " may have " + limit + WITH_THIS_HEAP;
  }

  /** Whether a failure says that its event lacks a value. */
  public static boolean isAmong(@Nullable String failure) {
    return failure != null && ANY_REASON.matcher(failure).find();
  }

  /** Whether the event lacks columns, and nothing else is wrong. Such a failure quotes no value. */
  public static boolean isOnlyOfColumn(@Nullable String failure) {
    return failure != null && COLUMN_REASON.matcher(failure).matches();
  }
}
