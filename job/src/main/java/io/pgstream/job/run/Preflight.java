package io.pgstream.job.run;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.postgres.StreamRow;
import io.pgstream.job.sink.Broker;
import io.pgstream.job.sink.Topics;
import java.time.Duration;

/** What is checked before a job starts, so that a mistake is one line and not a restart loop. */
public record Preflight(Config config, Run run) {
  private static final Duration KAFKA_TIMEOUT = Duration.ofSeconds(5);

  /** The result's config is fitted to the broker. */
  public static Preflight of(Config config) {
    StreamRow stream;
    try (Database database = Database.openWithTimeout(config.postgres())) {
      Precondition.require(
          database,
          Precondition.VERSION,
          Precondition.PRIMARY,
          Precondition.WAL_LEVEL,
          Precondition.REPLICATION,
          Precondition.SCHEMA_ACCESS);
      stream = StreamRow.require(database, config.streamId());
    }
    KafkaConfig kafka;
    try (Broker broker = new Broker(config.kafka(), KAFKA_TIMEOUT)) {
      kafka = broker.fitted();
    }
    try (Topics topics = new Topics(kafka)) {
      topics.require(kafka.topic());
    }
    return new Preflight(
        new Config(
            config.streamId(), config.streamName(), config.postgres(), kafka, config.flink()),
        Run.of(config.postgres(), stream));
  }
}
