package io.pgstream.udfs.debezium;

import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.flink.annotation.Internal;

/**
 * One of Debezium's lists: regular expressions with commas between, each on a whole name and blind
 * to letter case.
 */
@Internal
public record NameList(List<Pattern> patterns) {
  /** A comma in brackets, in braces or after a backslash belongs to its expression. */
  private static final Pattern ITEM =
      Pattern.compile("(?s)(?:\\\\.|\\[(?:\\\\.|[^\\]\\\\])*+]|\\{[^}]*+}|[^,])++");

  /** Throws IllegalArgumentException with the rest of a sentence that the option begins. */
  public static NameList of(String list) {
    try {
      return new NameList(
          ITEM.matcher(list)
              .results()
              .map(item -> item.group().strip().replace("\\,", ","))
              .filter(item -> !item.isEmpty())
              .map(item -> Pattern.compile(item, Pattern.CASE_INSENSITIVE))
              .toList());
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          "has an entry that is not a regular expression: " + e.getDescription(), e);
    }
  }

  public boolean isEmpty() {
    return patterns.isEmpty();
  }

  public boolean has(String name) {
    return patterns.stream().anyMatch(pattern -> pattern.matcher(name).matches());
  }
}
