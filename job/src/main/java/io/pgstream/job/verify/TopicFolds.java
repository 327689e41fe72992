package io.pgstream.job.verify;

import io.pgstream.event.Header;
import io.pgstream.job.sink.kafka.TopicReader;
import io.pgstream.udfs.format.DecodedRecord;
import io.pgstream.udfs.rule.EventIds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * The folds that read the same records of one topic. In an upsert format a fold must know of every
 * other subscription's record too. That is stored once for them all, or a topic that many tables
 * share would be stored as many times.
 */
final class TopicFolds implements Consumer<ConsumerRecord<byte[], byte[]>> {
  private final List<TopicFold> folds;
  private final List<TopicFold> upserts;
  private final Map<String, List<TopicFold>> bySubscription = new HashMap<>();
  private final Map<TopicPartition, Long> before;
  private final KeyVersionFiles versions;

  /**
   * @param before where the topics ended before the tables were read
   */
  TopicFolds(List<TopicFold> folds, Map<TopicPartition, Long> before, KeyVersionFiles versions) {
    this.folds = folds;
    this.before = before;
    this.versions = versions;
    upserts = folds.stream().filter(fold -> fold.table.isUpsert()).toList();
    for (TopicFold fold : upserts) {
      fold.subscriptions()
          .forEach(id -> bySubscription.computeIfAbsent(id, none -> new ArrayList<>()).add(fold));
      versions.share(sharedNumber(), fold.number);
    }
  }

  private int sharedNumber() {
    return -1 - folds.get(0).number;
  }

  @Override
  public void accept(ConsumerRecord<byte[], byte[]> record) {
    boolean isRecent =
        record.offset()
            >= before.getOrDefault(new TopicPartition(record.topic(), record.partition()), 0L);
    DecodedRecord decoded = TopicReader.decode(record);
    String id = TopicReader.header(record, Header.ID);
    String subscription = id == null ? null : EventIds.subscriptionIn(id);
    List<TopicFold> owners =
        subscription == null ? upserts : bySubscription.getOrDefault(subscription, List.of());
    owners.forEach(fold -> fold.read(record, decoded, isRecent, versions::add));
    if (upserts.size() < folds.size()) {
      folds.stream()
          .filter(fold -> !fold.table.isUpsert())
          .forEach(fold -> fold.read(record, decoded, isRecent, versions::add));
    }
    if (owners.size() < upserts.size()) {
      upserts.stream()
          .filter(fold -> !owners.contains(fold))
          .findFirst()
          .orElseThrow()
          .read(record, decoded, isRecent, version -> versions.add(version.of(sharedNumber())));
    }
  }
}
