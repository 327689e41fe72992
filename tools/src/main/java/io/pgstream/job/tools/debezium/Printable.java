package io.pgstream.job.tools.debezium;

import io.pgstream.job.ControlCharacters;
import io.pgstream.job.PgstreamException;
import java.util.Map;

/**
 * Refuses control characters in what is imported. They can hide text from whoever reviews the
 * files, and a zero byte makes psql lose a closing quote and run what follows.
 */
final class Printable {
  private Printable() {}

  /** A value may have several lines, as a list or a key does, unless it is written as it is. */
  static void requireButForLineBreaks(Map<String, String> options) {
    options.forEach((option, value) -> require(option, option + value.replaceAll("[\t\r\n]", "")));
  }

  static void require(String option, String text) {
    if (ControlCharacters.occurIn(text)) {
      throw new PgstreamException(
          "The option "
              + ControlCharacters.escape(ConnectorOptions.withoutSalt(option))
              + " has a control character, such as a line break. Remove it; in a .properties file, look for a backslash that is not doubled.");
    }
  }
}
