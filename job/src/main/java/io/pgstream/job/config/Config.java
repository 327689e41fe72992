package io.pgstream.job.config;

import java.nio.file.Path;
import java.util.Map;

/** A config file, checked. */
public record Config(
    long streamId,
    String streamName,
    PostgresConfig postgres,
    KafkaConfig kafka,
    Map<String, String> flink) {

  public static Config load(Path file) {
    return load(file, System.getenv());
  }

  public static Config load(Path file, Map<String, String> environment) {
    Section root =
        Section.read(file, environment).allow("stream", "postgres", "kafka", "debezium", "flink");
    Section stream = root.section("stream").allow("id", "name");
    root.section("debezium").allow();
    return new Config(
        stream.required("id", Config::streamId),
        stream.optional("name", KafkaConfig::topicName).orElse("pgstream"),
        PostgresConfig.of(root.section("postgres")),
        KafkaConfig.of(root.section("kafka")),
        FlinkSettings.checked(root.section("flink")));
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
