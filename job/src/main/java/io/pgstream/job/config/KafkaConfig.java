package io.pgstream.job.config;

import io.pgstream.job.plugin.KafkaPlugins;
import io.pgstream.udfs.debezium.DebeziumOptions;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/**
 * How to reach Kafka, and where events go.
 *
 * @param allowedTopics matches the whole name of each topic that events may go to
 * @param properties the user's own settings for Kafka's clients
 */
@Internal
public record KafkaConfig(
    String brokers,
    String topic,
    String deadLetterTopic,
    String allowedTopics,
    List<TopicRule> topicRules,
    boolean stopsAtUndeliverable,
    boolean exactlyOnce,
    Map<String, String> properties)
    implements Serializable {

  private static final Pattern TOPIC =
      Pattern.compile("(?!__(?!debezium-heartbeat)|\\.\\.?$)[A-Za-z0-9._-]{1,249}");
  private static final Pattern BROKER =
      Pattern.compile("(\\w+://)?([\\w.-]+|\\[[0-9a-fA-F:.]+]):\\d{1,5}");
  private static final Set<String> OURS =
      Set.of(
          "bootstrap.servers",
          "transactional.id",
          "key.serializer",
          "value.serializer",
          "enable.idempotence",
          "isolation.level");

  private static final Map<String, String> PRODUCER_DEFAULTS =
      Map.of(
          // The most that an untouched broker allows. Flink's default, an hour, is refused.
          "transaction.timeout.ms",
          "900000",
          "compression.type",
          "lz4",
          // Each partition that is being written holds a batch, so the buffer serves 512 of them.
          "batch.size",
          "131072",
          "buffer.memory",
          "67108864",
          // So that the topic's own limit is the one that counts.
          "max.request.size",
          "33554432");

  public static KafkaConfig of(Settings settings, String topic) {
    String deadLetters = settings.find(Options.DEAD_LETTER_TOPIC).orElse(topic + ".dead-letters");
    return new KafkaConfig(
        settings.get(Options.BROKERS),
        topic,
        deadLetters,
        settings.get(Options.ALLOWED_TOPICS),
        Stream.concat(
                settings.get(Options.TOPICS).stream(),
                TopicCreation.rules(
                    settings.under(Options.DEBEZIUM + DebeziumOptions.TOPIC_CREATION),
                    topic,
                    deadLetters)
                    .stream())
            .toList(),
        !settings.get(Options.SENDS_DEAD_LETTERS),
        settings.get(Options.EXACTLY_ONCE),
        settings.under(Options.KAFKA_PROPERTIES));
  }

  static Set<String> propertyNames() {
    Set<String> known = new HashSet<>(ProducerConfig.configNames());
    known.addAll(ConsumerConfig.configNames());
    return known;
  }

  public static boolean isLegalTopic(String name) {
    return TOPIC.matcher(name).matches();
  }

  static String topicName(String text) {
    if (!isLegalTopic(text.strip())) {
      throw new IllegalArgumentException(
          "must be 1 to 249 letters, digits, \".\", \"_\" and \"-\", not starting with \"__\"");
    }
    return text.strip();
  }

  static String topicPattern(String text) {
    try {
      return Pattern.compile(text.strip()).pattern();
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException("is not a regular expression: " + e.getDescription(), e);
    }
  }

  /** The two topics that the config itself names need not match the pattern. */
  public boolean allows(String name) {
    return name.equals(topic) || name.equals(deadLetterTopic) || name.matches(allowedTopics);
  }

  public Optional<TopicRule> ruleFor(String name) {
    return topicRules.stream().filter(rule -> name.matches(rule.match())).findFirst();
  }

  static String brokerList(String text) {
    List<String> brokers = Stream.of(text.split(",")).map(String::strip).toList();
    if (brokers.isEmpty() || !brokers.stream().allMatch(BROKER.asMatchPredicate())) {
      throw new IllegalArgumentException(
          "must be host:port, or several of those with commas between");
    }
    return String.join(",", brokers);
  }

  static String property(String key, String value) {
    if (OURS.contains(key) || (key.equals("acks") && !value.matches("all|-1"))) {
      throw new IllegalArgumentException(
          "is set by pgstream, whose guarantees rest on it. Remove it");
    }
    ConfigDef.ConfigKey definition = ProducerConfig.configDef().configKeys().get(key);
    try {
      if (definition != null && definition.type != ConfigDef.Type.CLASS) {
        Object parsed = ConfigDef.parseType(key, value, definition.type);
        if (definition.validator != null) {
          definition.validator.ensureValid(key, parsed);
        }
      }
      return value;
    } catch (ConfigException e) {
      throw new IllegalArgumentException("is refused by Kafka: " + e.getMessage(), e);
    }
  }

  /** For any client. */
  public Properties client() {
    Properties all = KafkaPlugins.resolved(properties);
    all.put("bootstrap.servers", brokers);
    return all;
  }

  public Properties producer() {
    Properties all = client();
    PRODUCER_DEFAULTS.forEach(all::putIfAbsent);
    // Exactly once, it delays nothing: events show at the checkpoint, which sends what is waiting.
    all.putIfAbsent("linger.ms", exactlyOnce ? "100" : "0");
    // A retried batch must not overtake a later one, in either mode.
    all.put("enable.idempotence", "true");
    return all;
  }

  public int producerSetting(String key) {
    return (int) Math.min(Integer.MAX_VALUE, Long.parseLong(producer().getProperty(key).strip()));
  }

  /** With this setting, unless the user has given it. */
  public KafkaConfig withDefault(String key, String value) {
    Map<String, String> all = new HashMap<>(properties);
    all.putIfAbsent(key, value);
    return new KafkaConfig(
        brokers,
        topic,
        deadLetterTopic,
        allowedTopics,
        topicRules,
        stopsAtUndeliverable,
        exactlyOnce,
        Map.copyOf(all));
  }

  @Override
  public String toString() {
    return brokers;
  }
}
