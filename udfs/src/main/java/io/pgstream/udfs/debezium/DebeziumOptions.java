package io.pgstream.udfs.debezium;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/** The options under {@code debezium:}, by Debezium's own names. */
@Internal
public record DebeziumOptions(Map<String, String> given) implements Serializable {
  /** Each option's values, the default first. */
  public static final Map<String, List<String>> CHOICES =
      Map.of(
          "decimal.handling.mode", List.of("precise", "double", "string"),
          "time.precision.mode",
              List.of("adaptive", "adaptive_time_microseconds", "connect", "isostring"),
          "binary.handling.mode", List.of("bytes", "base64", "base64-url-safe", "hex"),
          "interval.handling.mode", List.of("numeric", "string"),
          "hstore.handling.mode", List.of("json", "map"),
          "tombstones.on.delete", List.of("true", "false"),
          "provide.transaction.metadata", List.of("false", "true"),
          "schemas.enable", List.of("false", "true"));

  public static final DebeziumOptions DEFAULTS = new DebeziumOptions(Map.of());

  /** Throws IllegalArgumentException with the rest of a sentence that the option begins. */
  public static String checked(String option, String value) {
    List<String> choices = requireNonNull(CHOICES.get(option));
    String choice = value.strip().toLowerCase(Locale.ROOT);
    if (!choices.contains(choice)) {
      throw new IllegalArgumentException("must be one of: " + String.join(", ", choices));
    }
    return choice;
  }

  String get(String option) {
    return given.getOrDefault(option, requireNonNull(CHOICES.get(option)).get(0));
  }

  public boolean tombstones() {
    return get("tombstones.on.delete").equals("true");
  }

  public boolean transactions() {
    return get("provide.transaction.metadata").equals("true");
  }

  public boolean schemas() {
    return get("schemas.enable").equals("true");
  }
}
