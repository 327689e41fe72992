package io.pgstream.job.sink.kafka;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.config.TopicRule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.jspecify.annotations.Nullable;

/** Checks Kafka's topics against {@code kafka.topics}. */
@Internal
public record TopicRules(Broker broker) {
  static NewTopic newTopic(String name, Optional<TopicRule> rule) {
    return new NewTopic(
            name, rule.map(TopicRule::partitions), rule.map(TopicRule::replicationFactor))
        .configs(rule.map(TopicRule::config).orElse(Map.of()));
  }

  static boolean isRefusedForItsSettings(PgstreamException failure) {
    Throwable cause = failure.getCause();
    return cause instanceof InvalidReplicationFactorException
        || cause instanceof InvalidPartitionsException
        || (cause instanceof InvalidConfigurationException
            && !(cause instanceof AuthorizationException
                || cause instanceof AuthenticationException
                || cause instanceof InvalidTopicException));
  }

  /**
   * The entries that Kafka would refuse, and the existing topics that differ from theirs. It
   * creates nothing.
   */
  public List<String> problems() {
    List<String> problems = new ArrayList<>();
    broker.config().topicRules().forEach(rule -> refusal(rule).ifPresent(problems::add));
    KafkaConfig config = broker.config();
    List<String> names =
        broker.topics().stream()
            .filter(name -> config.ruleFor(name).filter(TopicRule::bindsExisting).isPresent())
            .sorted()
            .toList();
    Map<String, TopicDescription> topics =
        broker.await(
            broker
                .admin()
                .describeTopics(names.stream().map(config::inKafka).toList())
                .allTopicNames());
    names.forEach(
        name ->
            problems.addAll(
                differences(
                    requireNonNull(topics.get(config.inKafka(name))),
                    config.ruleFor(name).orElseThrow())));
    return problems;
  }

  private Optional<String> refusal(TopicRule rule) {
    try {
      broker.await(
          broker
              .admin()
              .createTopics(
                  List.of(newTopic("pgstream-check", Optional.of(rule))),
                  new CreateTopicsOptions().validateOnly(true))
              .all());
      return Optional.empty();
    } catch (PgstreamException e) {
      // This client need not be allowed to create a topic of that name.
      return isRefusedForItsSettings(e)
          ? Optional.of("The entry for " + rule.match() + " is refused. " + e.getMessage())
          : Optional.empty();
    }
  }

  private List<String> differences(TopicDescription topic, TopicRule rule) {
    Map<String, Object> wanted = new TreeMap<>(rule.config());
    Map<String, Object> found =
        new HashMap<>(
            Map.of(
                "partitions",
                topic.partitions().size(),
                "replication-factor",
                topic.partitions().get(0).replicas().size()));
    Optional.ofNullable(rule.partitions()).ifPresent(count -> wanted.put("partitions", count));
    Optional.ofNullable(rule.replicationFactor())
        .ifPresent(count -> wanted.put("replication-factor", count));
    rule.config()
        .keySet()
        .forEach(
            key ->
                broker
                    .setting(ConfigResource.Type.TOPIC, topic.name(), key)
                    .ifPresent(value -> found.put(key, value)));
    return wanted.keySet().stream()
        .filter(
            key -> found.containsKey(key) && !items(found.get(key)).equals(items(wanted.get(key))))
        .map(
            key ->
                topic.name()
                    + " has "
                    + key
                    + " "
                    + found.get(key)
                    + ", not "
                    + wanted.get(key)
                    + ". Alter the topic or the entry.")
        .toList();
  }

  /** A list means the same in any order. */
  private static Set<String> items(@Nullable Object value) {
    return Pattern.compile(",")
        .splitAsStream(String.valueOf(value))
        .map(String::strip)
        .collect(Collectors.toSet());
  }
}
