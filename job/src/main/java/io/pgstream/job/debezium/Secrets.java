package io.pgstream.job.debezium;

import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes a value of Connect's as one of our config file's, with an environment variable for each
 * secret.
 */
record Secrets(Ledger ledger) {
  /**
   * A reference to one of Connect's config providers, such as {@code ${file:/secrets:password}}.
   */
  private static final Pattern PROVIDED = Pattern.compile("\\$\\{([^}:]*):(?:([^}]*?):)?([^}]*)}");

  private static final Pattern SECRET =
      Pattern.compile(
          "(?i).*(password|secret|token|(secret|api|access)[._]?key|jaas\\.config|user\\.info|keystore\\.key|secret\\.access\\.key)");

  static boolean isProvided(String value) {
    return PROVIDED.matcher(value).find();
  }

  String text(String option, String value) {
    return text(option, value, UnaryOperator.identity());
  }

  /**
   * @param escape for the parts that are written as they are
   */
  String text(String option, String value, UnaryOperator<String> escape) {
    if ((SECRET.matcher(option).matches() || value.matches("(?s).*://[^/@]*:[^/@]*@.*"))
        && !isProvided(value)
        && !value.isEmpty()) {
      return variable(option, "the value of " + option);
    }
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
    ledger.note("Set the environment variable " + variable + " to " + meaning + ".");
    return "${" + variable + "}";
  }
}
