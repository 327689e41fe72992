package io.pgstream.job.verify;

import io.pgstream.event.Header;
import io.pgstream.job.postgres.store.RepairStore;
import io.pgstream.job.postgres.store.SubscribedTable;
import io.pgstream.job.postgres.store.SubscribedTable.Trait;
import io.pgstream.job.sink.kafka.TopicReader;
import io.pgstream.udfs.format.Formats;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.rule.EventIds;
import java.util.Arrays;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Tells whether a record is one that a table's subscription wrote. */
final class RecordOwners {
  enum Owner {
    OWN,
    ANOTHER,
    /** It is pgstream's, but its id names no subscription. */
    UNMARKED,
    /** It has no id, so no job of pgstream's wrote it. */
    OUTSIDER
  }

  private static final int MAX_STORED_IDS = 500_000;

  private final SubscribedTable table;

  private final Set<String> owners;

  /** What is known of the records of an earlier release; JSON null if that has written none. */
  private final Json unmarked;

  private final Set<String> backfills;
  private final long[] storedIds;

  RecordOwners(RepairStore store, SubscribedTable table) {
    this.table = table;
    Json described = store.describeRecords(table.id());
    owners = Set.copyOf(described.get("owners").texts());
    unmarked = described.get("unmarked");
    backfills = Set.copyOf(unmarked.get("backfills").texts());
    storedIds =
        unmarked.isNull() || !table.isUpsert()
            ? new long[0]
            : store.unmarkedEvents(table.id(), MAX_STORED_IDS).stream()
                .mapToLong(id -> id)
                .sorted()
                .toArray();
  }

  Set<String> subscriptions() {
    return owners;
  }

  Owner of(ConsumerRecord<byte[], byte[]> record) {
    String id = TopicReader.header(record, Header.ID);
    if (id == null) {
      return Owner.OUTSIDER;
    }
    String subscription = EventIds.subscriptionIn(id);
    if (subscription != null) {
      return owners.contains(subscription) ? Owner.OWN : Owner.ANOTHER;
    }
    return table.isUpsert() && !unmarked.isNull() && isOwnFromEarlierRelease(record, id)
        ? Owner.OWN
        : Owner.UNMARKED;
  }

  /**
   * A backfill's row has its header, and a trigger's event is stored for a while. After that, only
   * doubt is left.
   */
  private boolean isOwnFromEarlierRelease(ConsumerRecord<byte[], byte[]> record, String id) {
    String backfill = TopicReader.header(record, Header.BACKFILL);
    if (backfill != null) {
      return backfills.contains(backfill);
    } else if (!id.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
      return false;
    } else if (Arrays.binarySearch(storedIds, UUID.fromString(id).getMostSignificantBits()) >= 0) {
      return true;
    }
    boolean wouldBeStored =
        storedIds.length < MAX_STORED_IDS
            && record.timestamp() >= Long.parseLong(unmarked.get("stored_since").text());
    return !wouldBeStored
        && !unmarked.get("shared_topics").texts().contains(record.topic())
        && (table.is(Trait.HAS_OWN_KEY)
            || Formats.decodeKey(record.key())
                .fields()
                .keySet()
                .equals(Set.copyOf(unmarked.get("key_columns").texts())));
  }
}
