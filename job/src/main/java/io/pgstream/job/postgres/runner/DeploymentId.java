package io.pgstream.job.postgres.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.postgres.Database;
import java.io.Serializable;
import java.util.UUID;
import org.apache.flink.annotation.Internal;

/**
 * Tells a deployment of a stream from a copy of it. A copy of the database has all of the
 * original's rows, so the id is made of what differs in a copy: the address, the server's own ids,
 * or the topic.
 *
 * @param database a digest of the configured address, and of the ids of the server and the database
 * @param topic a digest of {@code kafka.topic} with its prefix
 */
@Internal
public record DeploymentId(String database, String topic) implements Serializable {
  public static DeploymentId of(Database database, KafkaConfig kafka) {
    return of(database, kafka.inKafka(kafka.topic()));
  }

  public static DeploymentId of(Database database, String topic) {
    String ids =
        database.text(
            "select concat(system_identifier, '/', oid) from pg_control_system(), pg_database where datname = current_database()");
    return new DeploymentId(digest(database.config().address() + "/" + ids), digest(topic));
  }

  private static String digest(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString().substring(0, 8);
  }

  @Override
  public String toString() {
    return database + "." + topic;
  }
}
