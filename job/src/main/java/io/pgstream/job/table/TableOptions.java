package io.pgstream.job.table;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.config.Spelling;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.submit.Submission;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.jspecify.annotations.Nullable;

/**
 * A table's or a catalog's options. They have the config file's names, and default to its values.
 */
final class TableOptions {
  static final String STREAM_ID = "stream.id";
  private static final String PROPERTIES = "kafka.properties.";
  private static final List<String> SHARED =
      List.of(
          STREAM_ID,
          "postgres.url",
          "postgres.username",
          "postgres.password",
          "kafka.brokers",
          "kafka.topic",
          "kafka.delivery",
          "kafka.dead-letter-topic",
          "kafka.allowed-topics",
          "kafka.undeliverable");

  private final String owner;
  private final Map<String, String> given;
  private final Optional<Config> file = Submission.with(Submission::config);

  /**
   * @param own the options that only this connector has
   */
  TableOptions(String owner, Map<String, String> given, String... own) {
    this.owner = owner;
    this.given = given;
    List<String> known = Stream.concat(SHARED.stream(), Stream.of(own)).toList();
    for (String key : given.keySet()) {
      if (!known.contains(key) && !key.equals("connector") && !key.startsWith(PROPERTIES)) {
        throw error(
            "unknown option '"
                + key
                + "'. "
                + Spelling.nearest(key, known, 4)
                    .map(meant -> "Did you mean '" + meant + "'?")
                    .orElse("The options are: " + String.join(", ", known) + "."));
      }
    }
  }

  /** For Flink's help. They are checked here, where the config file can supply them. */
  static Set<ConfigOption<?>> declared(String... own) {
    return Stream.concat(SHARED.stream(), Stream.of(own))
        .map(key -> ConfigOptions.key(key).stringType().noDefaultValue())
        .collect(Collectors.toSet());
  }

  PgstreamException error(String problem) {
    return new PgstreamException(owner + ": " + problem);
  }

  <T> Optional<T> optional(String key, Function<String, T> parser) {
    try {
      return Optional.ofNullable(given.get(key)).map(parser);
    } catch (IllegalArgumentException e) {
      throw error("'" + key + "' " + e.getMessage() + ".");
    }
  }

  <T> T required(String key, Function<String, T> parser, Function<Config, @Nullable T> fromFile) {
    return optional(key, parser)
        .or(() -> file.map(fromFile))
        .orElseThrow(() -> error("the option '" + key + "' is missing. Add it to WITH."));
  }

  long streamId() {
    return required(STREAM_ID, Config::streamId, Config::streamId);
  }

  PostgresConfig postgres() {
    PostgresConfig url = required("postgres.url", PostgresConfig::parse, Config::postgres);
    // The file's credentials are for the file's server alone.
    PostgresConfig server =
        file.map(Config::postgres)
            .filter(own -> own.address().equals(url.address()) && url.user().isEmpty())
            .orElse(url);
    PostgresConfig config =
        server
            .with("user", given.get("postgres.username"))
            .with("password", given.get("postgres.password"));
    if (config.user().isEmpty()) {
      throw error("the option 'postgres.username' is missing. Add it to WITH.");
    }
    return config;
  }

  String topic() {
    return optional("kafka.topic", KafkaConfig::topicName)
        .or(() -> file.map(config -> config.kafka().topic()))
        .orElse("events");
  }

  KafkaConfig kafka() {
    String brokers =
        required("kafka.brokers", KafkaConfig::brokerList, config -> config.kafka().brokers());
    Optional<KafkaConfig> inherited = file.map(Config::kafka);
    Map<String, String> properties =
        new HashMap<>(
            inherited
                .filter(own -> own.brokers().equals(brokers))
                .map(KafkaConfig::properties)
                .orElse(Map.of()));
    for (String key : given.keySet()) {
      if (key.startsWith(PROPERTIES)) {
        String name = key.substring(PROPERTIES.length());
        optional(key, value -> KafkaConfig.property(name, value))
            .ifPresent(value -> properties.put(name, value));
      }
    }
    return new KafkaConfig(
        brokers,
        topic(),
        optional("kafka.dead-letter-topic", KafkaConfig::topicName)
            .or(() -> inherited.map(KafkaConfig::deadLetterTopic))
            .orElse(topic() + ".dead-letters"),
        optional("kafka.allowed-topics", KafkaConfig::topicPattern)
            .or(() -> inherited.map(KafkaConfig::allowedTopics))
            .orElse(KafkaConfig.ANY_TOPIC),
        optional("kafka.undeliverable", KafkaConfig::isStop)
            .or(() -> inherited.map(KafkaConfig::stopsAtUndeliverable))
            .orElse(false),
        optional("kafka.delivery", KafkaConfig::isExactlyOnce)
            .or(() -> inherited.map(KafkaConfig::exactlyOnce))
            .orElse(true),
        Map.copyOf(properties));
  }

  /** Tells this pipeline from others on the same broker, as far as its options can. */
  String pipeline() {
    return optional("postgres.url", PostgresConfig::parse)
            .or(() -> file.map(Config::postgres))
            .map(PostgresConfig::address)
            .orElse("")
        + "/"
        + optional(STREAM_ID, Config::streamId).or(() -> file.map(Config::streamId)).orElse(-1L);
  }
}
