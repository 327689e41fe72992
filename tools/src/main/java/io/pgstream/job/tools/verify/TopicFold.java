package io.pgstream.job.tools.verify;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.store.SubscribedTable;
import io.pgstream.job.postgres.store.SubscribedTable.Trait;
import io.pgstream.job.tools.TopicReader;
import io.pgstream.udfs.debezium.DebeziumOptions;
import io.pgstream.udfs.debezium.DebeziumRecords;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** One table's rows in one topic: which records are theirs, and what each says. */
final class TopicFold {

  private static final int PLAIN_ID_LENGTH = 36;

  final int number;
  final SubscribedTable table;
  final String topic;

  /** Whether its key has no other table, so that a record is its own under whatever name. */
  private final boolean isAlone;

  private final String placeholder;
  private final OtherWriters neighbours;
  private final boolean mayBeShared;

  /**
   * Those of the table's rows as they are now. A column that has been dropped since is no
   * difference.
   */
  private Set<String> fields = Set.of();

  private Set<String> keyFields = Set.of();
  private @Nullable KeyVersion truncated;
  private boolean wasJustTruncated;
  private boolean hasUnroutedRows;

  TopicFold(
      int number,
      SubscribedTable table,
      String topic,
      boolean isAlone,
      DebeziumOptions options,
      OtherWriters neighbours) {
    this.neighbours = neighbours;
    mayBeShared = neighbours.mayShareAny(table);
    placeholder = options.get("unavailable.value.placeholder");
    this.number = number;
    this.table = table;
    this.topic = topic;
    this.isAlone = isAlone;
  }

  /** Notes that any key of the topic may be that of a row whose route is not known. */
  void expectUnroutedRows() {
    hasUnroutedRows = true;
  }

  /** What a row of the table says. */
  KeyVersion of(Event event, String key) {
    if (event.failure() != null) {
      return new KeyVersion(
          number, key, KeyVersion.Kind.UNDELIVERABLE, 0, 0, KeyVersion.Location.NONE);
    }
    Json value = Json.ofRecord(event.value());
    Json row = table.isRows() ? value : DecodedRecord.of(value, 0).after();
    if (fields.isEmpty()) {
      fields = new TreeSet<>(row.fields().keySet());
      keyFields = table.is(Trait.HAS_OWN_KEY) ? Set.of() : fieldsOf(event.key());
    } else if (!table.is(Trait.HAS_PAYLOAD_EXPRESSION) && !fields.equals(row.fields().keySet())) {
      throw new PgstreamException(
          "The columns of " + table.name() + " changed while it was read. Run it again.");
    }
    return new KeyVersion(
        number, key, KeyVersion.Kind.IN_TABLE, digest(row), 0, KeyVersion.Location.NONE);
  }

  private static Set<String> fieldsOf(byte @Nullable [] key) {
    return DebeziumRecords.payloadOf(Json.ofRecord(key)).fields().keySet();
  }

  /** A null counts as a missing field, which is what a record from before an added column has. */
  private long digest(Json row) {
    JsonBuffer out = new JsonBuffer();
    if (table.is(Trait.HAS_PAYLOAD_EXPRESSION) || !(row instanceof Json.Obj)) {
      out.value(normal(row));
    } else {
      // An excluded column that a record still has is a difference.
      Stream.concat(fields.stream(), table.secrets().stream())
          .filter(name -> !(table.isRows() && table.extensions().contains(name)))
          .forEach(name -> out.next().value(normal(row.get(name))));
    }
    return UUID.nameUUIDFromBytes(out.take()).getMostSignificantBits();
  }

  /** The two captures can write an object's fields in different orders. */
  private static Json normal(Json value) {
    return value instanceof Json.Obj || value instanceof Json.Arr
        ? Json.parse(value.compact())
        : value;
  }

  /** What a record of the topic says, if it is one of this table's. */
  void read(
      ConsumerRecord<byte[], byte[]> record,
      DecodedRecord written,
      boolean isRecent,
      Consumer<KeyVersion> out) {
    String key = TopicReader.text(record.key());
    KeyVersion.Location location =
        new KeyVersion.Location(
            record.partition(),
            record.offset(),
            record.serializedKeySize() + Math.max(0, record.serializedValueSize()));
    if (written.isTruncate() && isOfTable(written)) {
      truncated =
          KeyHistory.later(
              truncated,
              new KeyVersion(number, "", KeyVersion.Kind.DELETED, 0, written.millis(), location));
      wasJustTruncated |= isRecent;
    }
    if (key == null || written.isTruncate() || !isOwn(record, written)) {
      return;
    }
    String formerKey = written.formerKey(record.key());
    KeyVersion.Kind kind =
        isRecent ? KeyVersion.Kind.RECENT : kindOf(record, written, formerKey != null);
    out.accept(
        new KeyVersion(
            number,
            key,
            kind,
            isRecent ? 0 : digest(table.isRows() ? written.value() : written.after()),
            written.millis(),
            location));
    if (formerKey != null) {
      out.accept(
          new KeyVersion(
              number,
              formerKey,
              isRecent ? KeyVersion.Kind.RECENT : KeyVersion.Kind.MOVED,
              0,
              written.millis(),
              location));
    }
  }

  private KeyVersion.Kind kindOf(
      ConsumerRecord<byte[], byte[]> record, DecodedRecord written, boolean hasMoved) {
    if (table.isRows()) {
      return record.value() == null
          ? KeyVersion.Kind.DELETED
          : written.table() != null || mayBeAnothers(record)
              ? KeyVersion.Kind.UNSURE
              : KeyVersion.Kind.IN_TOPIC;
    }
    return written.isDelete()
        ? KeyVersion.Kind.DELETED
        : isPartial(written)
            ? KeyVersion.Kind.PARTIAL
            : hasMoved ? KeyVersion.Kind.MOVED_IN : KeyVersion.Kind.IN_TOPIC;
  }

  /** Manual events, and those of a backfill or a trigger, have a plain UUID for an id. */
  private boolean mayBeAnothers(ConsumerRecord<byte[], byte[]> record) {
    String id = TopicReader.header(record, Header.ID);
    return id != null
        && id.length() == PLAIN_ID_LENGTH
        && (mayBeShared
            || TopicReader.header(record, "pgstream-backfill") == null
                && (table.is(Trait.FROM_LOG) || neighbours.hasManualEvents(topic)));
  }

  /** Whether a field of an old record is one that the subscription sends now, and unmasked. */
  boolean sendsOpenly(String field, byte[] key) {
    return !table.secrets().contains(field)
        && (fields.isEmpty() ? fieldsOf(key) : fields).contains(field);
  }

  private boolean isOfTable(DecodedRecord written) {
    return written.table() != null && table.isNamed(written.table());
  }

  /**
   * A topic can have other subscriptions' events and manual ones, and only an envelope says whose
   * it is.
   */
  private boolean isOwn(ConsumerRecord<byte[], byte[]> record, DecodedRecord written) {
    String id = TopicReader.header(record, Header.ID);
    Optional<Boolean> byItsId = id == null ? Optional.empty() : neighbours.isOf(table, id);
    if (byItsId.isPresent() && (table.isRows() || !byItsId.get())) {
      return byItsId.get();
    } else if (table.isRows()) {
      return (written.table() == null || table.is(Trait.HAS_PAYLOAD_EXPRESSION))
          && (table.is(Trait.HAS_OWN_KEY) || hasOwnKeyFields(record.key()));
    } else if (record.value() == null) {
      // pgstream's own tombstones come after an envelope that says the same, or are not this
      // subscription's.
      return id == null;
    }
    return table.isDebeziums()
        ? written.subscription() == null && isOfTable(written)
        : table.key().equals(written.subscription()) && (isAlone || isOfTable(written));
  }

  private boolean hasOwnKeyFields(byte[] key) {
    Set<String> given = fieldsOf(key);
    return keyFields.isEmpty() ? !given.isEmpty() : keyFields.equals(given);
  }

  private boolean isPartial(DecodedRecord written) {
    return table.is(Trait.KEEPS_IDENTITY)
        && (table.isDebeziums()
            ? written.after().compact().contains(placeholder)
            : written.operation().equals("UPDATE")
                && !written.after().fields().keySet().containsAll(fields));
  }

  Optional<Finding> judge(KeyHistory history) {
    return wasJustTruncated ? Optional.of(Finding.CHANGED) : history.judge(truncated, ifSurplus());
  }

  private Finding ifSurplus() {
    if (!table.isRows() && (table.is(Trait.HAS_FILTER) || table.is(Trait.ROUTES_BY_ROW))) {
      return Finding.LEFT_BEHIND;
    }
    return hasUnroutedRows ? Finding.UNROUTED : Finding.SURPLUS;
  }
}
