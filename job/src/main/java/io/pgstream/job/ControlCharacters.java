package io.pgstream.job;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/** The characters that steer a terminal, break a line or reorder it. */
@Internal
public final class ControlCharacters {
  /** C0, DEL and C1; Unicode's line and paragraph separators; and its bidirectional controls. */
  private static final Pattern ANY =
      Pattern.compile("[\\p{Cc}\\u2028\\u2029\\u061c\\u200e\\u200f\\u202a-\\u202e\\u2066-\\u2069]");

  private ControlCharacters() {}

  public static boolean occurIn(String text) {
    return ANY.matcher(text).find();
  }

  /** Writes each as JSON does, so JSON with no line breaks or tabs keeps its values. */
  public static String escape(String text) {
    return ANY.matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(escape(found.group().charAt(0))));
  }

  private static String escape(char control) {
    return switch (control) {
      case '\n' -> "\\n";
      case '\r' -> "\\r";
      case '\t' -> "\\t";
      default -> "\\u" + HexFormat.of().toHexDigits(control);
    };
  }
}
