package io.pgstream.job.verify;

import io.pgstream.job.postgres.store.ChunkStore;
import io.pgstream.job.postgres.store.RowScope;
import io.pgstream.job.sink.kafka.TopicReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Passes on the records whose rows would be in some partitions. Postgres says which those are, a
 * page at a time.
 */
final class ScopeFilter implements Consumer<ConsumerRecord<byte[], byte[]>> {
  private static final int MAX_RECORDS = 10_000;

  private final ChunkStore store;
  private final long maxBytes;
  private final Consumer<ConsumerRecord<byte[], byte[]>> reader;
  private final List<ConsumerRecord<byte[], byte[]>> page = new ArrayList<>();
  private final List<String> keys = new ArrayList<>();
  private long bytes;

  ScopeFilter(ChunkStore store, long maxBytes, Consumer<ConsumerRecord<byte[], byte[]>> reader) {
    this.store = store;
    this.maxBytes = maxBytes;
    this.reader = reader;
  }

  @Override
  public void accept(ConsumerRecord<byte[], byte[]> record) {
    String key = TopicReader.text(record.key());
    if (key == null) {
      // It may be a TRUNCATE.
      reader.accept(record);
    } else if (RowScope.isKey(key)) {
      page.add(record);
      keys.add(key);
      bytes += 200 + key.length() + Math.max(0, record.serializedValueSize());
      if (page.size() >= MAX_RECORDS || bytes >= maxBytes) {
        flush();
      }
    }
  }

  void flush() {
    if (!page.isEmpty()) {
      store.placesInScope(keys).stream()
          .sorted()
          .forEach(place -> reader.accept(page.get(place - 1)));
    }
    page.clear();
    keys.clear();
    bytes = 0;
  }
}
