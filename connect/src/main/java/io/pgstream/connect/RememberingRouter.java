package io.pgstream.connect;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.RegexRouter;

/** RegexRouter looks at the topic alone, so it is asked once for each. */
final class RememberingRouter extends RegexRouter<SourceRecord> {
  private static final int MAX_CACHED = 20_000;

  /** Empty for a topic that does not match. */
  private final Map<String, Optional<String>> routes = new HashMap<>();

  @Override
  public SourceRecord apply(SourceRecord record) {
    if (routes.size() > MAX_CACHED) {
      routes.clear();
    }
    // One that does not match stays the same record, and so goes on sharing its headers.
    return routes
        .computeIfAbsent(record.topic(), topic -> route(record))
        .map(
            topic ->
                record.newRecord(
                    topic,
                    record.kafkaPartition(),
                    record.keySchema(),
                    record.key(),
                    record.valueSchema(),
                    record.value(),
                    record.timestamp()))
        .orElse(record);
  }

  @SuppressWarnings("ReferenceEquality") // A match may keep the name.
  private Optional<String> route(SourceRecord record) {
    SourceRecord routed = super.apply(record);
    return routed == record ? Optional.empty() : Optional.of(routed.topic());
  }
}
