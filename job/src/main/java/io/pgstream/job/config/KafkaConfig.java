package io.pgstream.job.config;

import io.pgstream.job.plugin.KafkaPlugins;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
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
public record KafkaConfig(
    String brokers,
    String topic,
    String deadLetterTopic,
    String allowedTopics,
    boolean stopsAtUndeliverable,
    boolean exactlyOnce,
    Map<String, String> properties)
    implements Serializable {
  public static final String ANY_TOPIC = ".*";

  private static final Pattern TOPIC = Pattern.compile("(?!__|\\.\\.?$)[A-Za-z0-9._-]{1,249}");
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

  static KafkaConfig of(Section section) {
    section.allow(
        "brokers",
        "topic",
        "delivery",
        "dead-letter-topic",
        "allowed-topics",
        "undeliverable",
        "properties");
    String topic = section.required("topic", KafkaConfig::topicName);
    Section given = section.section("properties").flattened();
    Set<String> known = new HashSet<>(ProducerConfig.configNames());
    known.addAll(ConsumerConfig.configNames());
    given.refuseSlips(known);
    Map<String, String> properties = new HashMap<>();
    for (String key : given.keys()) {
      given
          .optional(key, value -> property(key, value))
          .ifPresent(value -> properties.put(key, value));
    }
    return new KafkaConfig(
        section.required("brokers", KafkaConfig::brokerList),
        topic,
        section
            .optional("dead-letter-topic", KafkaConfig::topicName)
            .orElse(topic + ".dead-letters"),
        section.optional("allowed-topics", KafkaConfig::topicPattern).orElse(ANY_TOPIC),
        section.optional("undeliverable", KafkaConfig::isStop).orElse(false),
        section.optional("delivery", KafkaConfig::isExactlyOnce).orElse(true),
        Map.copyOf(properties));
  }

  public static boolean isLegalTopic(String name) {
    return TOPIC.matcher(name).matches();
  }

  public static String topicName(String text) {
    if (!isLegalTopic(text.strip())) {
      throw new IllegalArgumentException(
          "must be 1 to 249 letters, digits, \".\", \"_\" and \"-\", not starting with \"__\"");
    }
    return text.strip();
  }

  public static String topicPattern(String text) {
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

  public static String brokerList(String text) {
    List<String> brokers = Stream.of(text.split(",")).map(String::strip).toList();
    if (brokers.isEmpty() || !brokers.stream().allMatch(BROKER.asMatchPredicate())) {
      throw new IllegalArgumentException(
          "must be host:port, or several of those with commas between");
    }
    return String.join(",", brokers);
  }

  public static boolean isExactlyOnce(String delivery) {
    return switch (delivery.strip().toLowerCase(Locale.ROOT).replace('_', '-')) {
      case "exactly-once" -> true;
      case "at-least-once" -> false;
      default -> throw new IllegalArgumentException("must be exactly-once or at-least-once");
    };
  }

  public static boolean isStop(String undeliverable) {
    return switch (undeliverable.strip().toLowerCase(Locale.ROOT).replace('_', '-')) {
      case "stop" -> true;
      case "dead-letter" -> false;
      default -> throw new IllegalArgumentException("must be dead-letter or stop");
    };
  }

  public static String property(String key, String value) {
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
    Properties all = KafkaPlugins.fitted(properties);
    all.put("bootstrap.servers", brokers);
    return all;
  }

  public Properties producer() {
    Properties all = client();
    PRODUCER_DEFAULTS.forEach(all::putIfAbsent);
    if (exactlyOnce) {
      // It delays nothing: events show at the checkpoint, which sends what is waiting.
      all.putIfAbsent("linger.ms", "100");
    }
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
        stopsAtUndeliverable,
        exactlyOnce,
        Map.copyOf(all));
  }

  @Override
  public String toString() {
    return brokers;
  }
}
