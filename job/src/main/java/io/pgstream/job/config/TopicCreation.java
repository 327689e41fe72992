package io.pgstream.job.config;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.pgstream.udfs.debezium.NameList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Kafka Connect's {@code topic.creation.*}, as entries of {@code kafka.topics}. */
final class TopicCreation {
  private static final String DEFAULT = "default";

  private TopicCreation() {}

  /**
   * @param options without their common start
   * @param ownTopics pgstream's, which Connect's settings were not meant for
   */
  static List<TopicRule> rules(Map<String, String> options, String... ownTopics) {
    String own = Stream.of(ownTopics).map(Pattern::quote).collect(joining("|"));
    return Stream.concat(
            Stream.of(options.getOrDefault("groups", "").split(","))
                .map(String::strip)
                .filter(group -> !group.equals(DEFAULT)),
            Stream.of(DEFAULT))
        .filter(group -> options.keySet().stream().anyMatch(key -> key.startsWith(group + ".")))
        .map(group -> rule(options, group, own))
        .toList();
  }

  /**
   * A group has the default's counts unless it gives its own, but none of the default's other
   * settings.
   */
  private static TopicRule rule(Map<String, String> options, String group, String own) {
    Map<String, String> config = new HashMap<>();
    options.forEach(
        (key, value) -> {
          if (key.startsWith(group + ".")) {
            config.put(key.substring(group.length() + 1), value.strip());
          }
        });
    String included = group.equals(DEFAULT) ? ".*" : alternatives(config.get("include"));
    String match =
        "(?!(?:" + own + "|" + alternatives(config.get("exclude")) + ")$)(?:" + included + ")";
    config.keySet().removeAll(Set.of("include", "exclude", "partitions", "replication.factor"));
    return new TopicRule(
        match,
        count(options, group, "partitions").map(Integer::valueOf).orElse(null),
        count(options, group, "replication.factor").map(Short::valueOf).orElse(null),
        Map.copyOf(config),
        false);
  }

  private static String alternatives(@Nullable String list) {
    return NameList.of(requireNonNullElse(list, "")).patterns().stream()
        .map(Pattern::pattern)
        .collect(joining("|"));
  }

  private static Optional<String> count(Map<String, String> options, String group, String key) {
    return Optional.ofNullable(
            options.getOrDefault(group + "." + key, options.get(DEFAULT + "." + key)))
        .map(String::strip)
        .filter(count -> !count.equals("-1"));
  }
}
