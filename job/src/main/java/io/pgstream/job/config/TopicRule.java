package io.pgstream.job.config;

import static java.util.stream.Collectors.joining;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code kafka.topics}: how to create the topics whose whole name matches. What it
 * leaves out is the broker's default.
 *
 * @param bindsExisting whether {@code check} holds the topics that exist to it
 */
@Internal
public record TopicRule(
    String match,
    @Nullable Integer partitions,
    @Nullable Short replicationFactor,
    Map<String, String> config,
    boolean bindsExisting)
    implements Serializable {
  private static final List<String> KEYS =
      List.of("match", "partitions", "replication-factor", "config");
  private static final String FORM =
      "must be a list of entries such as {\"match\": \"orders.*\", \"partitions\": 6}";

  /** Throws as an {@link Option}'s parser does. */
  static List<TopicRule> parse(String json) {
    try {
      if (Json.parseInOrder(json) instanceof Json.Arr list) {
        return list.items().stream().map(TopicRule::of).toList();
      }
      throw new IllegalArgumentException(FORM);
    } catch (InvalidValueException e) {
      throw new IllegalArgumentException(FORM, e);
    }
  }

  private static TopicRule of(Json entry) {
    for (String key : entry.fields().keySet()) {
      if (!KEYS.contains(key)) {
        throw new IllegalArgumentException(
            "has the unknown key \""
                + key
                + "\". Use "
                + Spelling.nearest(key, KEYS, 3)
                    .map(meant -> '"' + meant + '"')
                    .orElse("one of: " + String.join(", ", KEYS)));
      }
    }
    if (!(entry.get("match") instanceof Json.Str match)
        || !(entry.get("config").isNull() || entry.get("config") instanceof Json.Obj)) {
      throw new IllegalArgumentException(FORM);
    }
    Map<String, String> config = new HashMap<>();
    entry
        .get("config")
        .fields()
        .forEach(
            (key, value) ->
                config.put(
                    key,
                    value instanceof Json.Arr
                        ? value.items().stream().map(Json::text).collect(joining(","))
                        : value.text()));
    return new TopicRule(
        KafkaConfig.topicPattern(match.value()),
        count(entry, "partitions").map(Integer::valueOf).orElse(null),
        count(entry, "replication-factor").map(Short::valueOf).orElse(null),
        Map.copyOf(config),
        true);
  }

  private static Optional<String> count(Json entry, String key) {
    Optional<String> given =
        Optional.of(entry.get(key))
            .filter(value -> !value.isNull())
            .map(value -> value.text().strip());
    if (given.filter(text -> !text.matches("[1-9][0-9]{0,3}")).isPresent()) {
      throw new IllegalArgumentException(
          "has a value of " + key + " that is not a whole number from 1 to 9999");
    }
    return given;
  }
}
