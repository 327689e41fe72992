package io.pgstream.connect;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.RegexRouter;

/** RegexRouter looks at the topic alone, so it is asked once for each. */
final class RememberingRouter extends RegexRouter<SourceRecord> {
  private static final int MAX_CACHED = 20_000;

  private final Map<String, String> routes = new HashMap<>();

  @Override
  public SourceRecord apply(SourceRecord record) {
    if (routes.size() > MAX_CACHED) {
      routes.clear();
    }
    return record.newRecord(
        routes.computeIfAbsent(record.topic(), topic -> super.apply(record).topic()),
        record.kafkaPartition(),
        record.keySchema(),
        record.key(),
        record.valueSchema(),
        record.value(),
        record.timestamp());
  }
}
