package io.pgstream.udfs.debezium;

import io.pgstream.event.Origin;
import io.pgstream.udfs.change.Commit;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A record as a connector hands it to Kafka Connect, with what makes it an event.
 *
 * @param partition null to leave it to the key
 * @param hasUsualSchema false if a value did not fit its type, and so has changed this record's
 *     schema
 * @param subject all that a dead letter may say of it
 */
@Internal
public record DebeziumRecord(
    String id,
    Origin origin,
    String topic,
    @Nullable Integer partition,
    @Nullable ConnectRecord key,
    @Nullable ConnectRecord value,
    List<Map.Entry<String, ConnectRecord>> headers,
    boolean hasUsualSchema,
    Subject subject) {
  /** Which row a record is about: its topic and key, with no part that an expression computed. */
  public record Subject(String topic, @Nullable ConnectRecord key) {}

  /** One that is no table's. */
  public static DebeziumRecord of(
      String id,
      Commit commit,
      String topic,
      @Nullable Integer partition,
      ConnectRecord key,
      ConnectRecord value) {
    return new DebeziumRecord(
        id,
        commit.origin(null, null, null),
        topic,
        partition,
        key,
        value,
        List.of(),
        true,
        new Subject(topic, key));
  }
}
