package io.pgstream.job.config;

import io.pgstream.udfs.debezium.DebeziumOptions;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/** A config file, checked. */
public record Config(
    long streamId,
    String streamName,
    PostgresConfig postgres,
    KafkaConfig kafka,
    DebeziumOptions debezium,
    Map<String, String> flink) {
  public static final String DEFAULT_NAME = "pgstream";

  public static Config load(Path file) {
    return load(file, System.getenv());
  }

  public static Config load(Path file, Map<String, String> environment) {
    Section root =
        Section.read(file, environment).allow("stream", "postgres", "kafka", "debezium", "flink");
    Section stream = root.section("stream").allow("id", "name");

    return new Config(
        stream.required("id", Config::streamId),
        stream.optional("name", KafkaConfig::topicName).orElse(DEFAULT_NAME),
        PostgresConfig.of(root.section("postgres")),
        KafkaConfig.of(root.section("kafka")),
        debezium(root.section("debezium").flattened()),
        FlinkSettings.checked(root.section("flink")));
  }

  private static DebeziumOptions debezium(Section section) {
    section.allow(new TreeSet<>(DebeziumOptions.CHOICES.keySet()).toArray(String[]::new));
    Map<String, String> given = new HashMap<>();
    for (String option : section.keys()) {
      section
          .optional(option, value -> DebeziumOptions.checked(option, value))
          .ifPresent(value -> given.put(option, value));
    }
    return new DebeziumOptions(Map.copyOf(given));
  }

  public static long streamId(String text) {
    if (!text.strip().matches("[0-9]{1,18}")) {
      throw new IllegalArgumentException("must be a whole number, such as 1");
    }
    return Long.parseLong(text.strip());
  }

  @Override
  public String toString() {
    return "stream " + streamId;
  }
}
