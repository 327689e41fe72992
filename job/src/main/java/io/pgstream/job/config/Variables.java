package io.pgstream.job.config;

import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/**
 * {@code ${NAME}} and {@code ${NAME:-default}} read the environment; a doubled dollar sign escapes.
 */
@Internal
public final class Variables {
  private static final Pattern REFERENCE =
      Pattern.compile("\\$\\$\\{|\\$\\{([A-Za-z_]\\w*)(?::-([^}]*))?}");

  private Variables() {}

  /** Throws IllegalArgumentException for a variable that is not set. */
  public static String expand(
      String text, Map<String, String> environment, UnaryOperator<String> escape) {
    return REFERENCE
        .matcher(text)
        .replaceAll(
            reference -> {
              String name = reference.group(1);
              String value = name == null ? "${" : environment.get(name);
              if (value == null && reference.group(2) == null) {
                throw new IllegalArgumentException(
                    "needs the environment variable " + name + ", which is not set");
              }
              return Matcher.quoteReplacement(
                  value == null ? reference.group(2) : escape.apply(value));
            });
  }

  static String withLowerCaseEscaped(String text) {
    return text.replaceAll("(?<!\\$)\\$\\{(?=\\w*[a-z])", "\\$$0");
  }
}
