package io.pgstream.job.tools.debezium;

import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes a value of Connect's as one of our config file's, with an environment variable for each
 * secret.
 */
record Secrets(ConnectorOptions options) {
  /**
   * A reference to one of Connect's config providers, such as {@code ${file:/secrets:password}}.
   */
  private static final Pattern PROVIDED = Pattern.compile("\\$\\{([^}:]*):(?:([^}]*?):)?([^}]*)}");

  /** A login or a query in a URL. A password may hold any character, so it is not parsed. */
  private static final Pattern URL_WITH_A_SECRET =
      Pattern.compile("(?s)://.*(@|\\?.*=)|^[^:\\s]+:\\S+@");

  static boolean isProvided(String value) {
    return PROVIDED.matcher(value).find();
  }

  /** For what may be a secret. No text of it is written, also none beside a reference. */
  String withheld(String option, String value) {
    return value.matches("(?i)true|false|") || PROVIDED.matcher(value).matches()
        ? text(option, value)
        : wholeValue(option);
  }

  private String wholeValue(String option) {
    return variable(
        ConnectorOptions.withoutSalt(option),
        "the value of " + ConnectorOptions.withoutSalt(option));
  }

  String text(String option, String value) {
    return text(option, value, UnaryOperator.identity());
  }

  /**
   * @param escape for the parts that are written as they are
   */
  String text(String option, String value, UnaryOperator<String> escape) {
    if (URL_WITH_A_SECRET.matcher(PROVIDED.matcher(value).replaceAll("x")).find()) {
      return wholeValue(option);
    }
    Printable.require(option, value);
    StringBuilder text = new StringBuilder();
    int end = 0;
    int count = 0;
    for (Matcher reference = PROVIDED.matcher(value); reference.find(); end = reference.end()) {
      text.append(escape.apply(value.substring(end, reference.start())).replace("${", "$${"));
      String name =
          reference.group(1).equals("env")
              ? reference.group(3)
              : ++count == 1 ? option : option + "_" + count;
      text.append(variable(name, "what " + reference.group() + " stands for"));
    }
    return text.append(escape.apply(value.substring(end)).replace("${", "$${")).toString();
  }

  String variable(String name, String meaning) {
    String variable = name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_");
    options.note("Set the environment variable " + variable + " to " + meaning + ".");
    return "${" + variable + "}";
  }
}
