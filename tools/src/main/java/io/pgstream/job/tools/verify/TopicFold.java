package io.pgstream.job.tools.verify;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.store.SubscribedTable;
import io.pgstream.job.postgres.store.SubscribedTable.Trait;
import io.pgstream.job.tools.TopicReader;
import io.pgstream.udfs.format.DecodedRecord;
import io.pgstream.udfs.format.Formats;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.List;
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

  private final StreamSettings settings;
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
      StreamSettings settings,
      OtherWriters neighbours) {
    this.neighbours = neighbours;
    mayBeShared = neighbours.mayShareAny(table);
    this.settings = settings;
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
    Json row = rowOf(Json.ofRecord(event.value()));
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

  private Json rowOf(Json value) {
    return table.format().decode(value, 0).map(DecodedRecord::after).orElse(value);
  }

  private static Set<String> fieldsOf(byte @Nullable [] key) {
    return Formats.decodeKey(key).fields().keySet();
  }

  /** A null counts as a missing field, which is what a record from before an added column has. */
  private long digest(Json row) {
    JsonBuffer out = new JsonBuffer();
    if (table.is(Trait.HAS_PAYLOAD_EXPRESSION) || !(row instanceof Json.Obj)) {
      out.value(normal(row));
    } else {
      // An excluded column that a record still has is a difference.
      Stream.concat(fields.stream(), table.secrets().stream())
          .filter(name -> !(table.isUpsert() && table.extensions().contains(name)))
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
      DecodedRecord decoded,
      boolean isRecent,
      Consumer<KeyVersion> out) {
    String key = TopicReader.text(record.key());
    KeyVersion.Location location =
        new KeyVersion.Location(
            record.partition(),
            record.offset(),
            record.serializedKeySize() + Math.max(0, record.serializedValueSize()));
    if (decoded.isTruncate() && isOfTable(decoded)) {
      truncated =
          KeyHistory.later(
              truncated,
              new KeyVersion(number, "", KeyVersion.Kind.DELETED, 0, decoded.millis(), location));
      wasJustTruncated |= isRecent;
    }
    if (key == null || decoded.isTruncate() || !isOwn(record, decoded)) {
      return;
    }
    String formerKey = decoded.formerKey(record.key());
    KeyVersion.Kind kind =
        isRecent ? KeyVersion.Kind.RECENT : kindOf(record, decoded, formerKey != null);
    out.accept(
        new KeyVersion(
            number,
            key,
            kind,
            isRecent ? 0 : digest(table.isUpsert() ? rowOf(decoded.value()) : decoded.after()),
            decoded.millis(),
            location));
    if (formerKey != null) {
      out.accept(
          new KeyVersion(
              number,
              formerKey,
              isRecent ? KeyVersion.Kind.RECENT : KeyVersion.Kind.MOVED,
              0,
              decoded.millis(),
              location));
    }
  }

  private KeyVersion.Kind kindOf(
      ConsumerRecord<byte[], byte[]> record, DecodedRecord decoded, boolean hasMoved) {
    if (table.isUpsert()) {
      return record.value() == null
          ? KeyVersion.Kind.DELETED
          : decoded.table() != null || mayBeAnothers(record)
              ? KeyVersion.Kind.UNSURE
              : KeyVersion.Kind.IN_TOPIC;
    }
    return decoded.isDelete()
        ? KeyVersion.Kind.DELETED
        : isPartial(decoded)
            ? KeyVersion.Kind.PARTIAL
            : hasMoved ? KeyVersion.Kind.MOVED_IN : KeyVersion.Kind.IN_TOPIC;
  }

  /** Manual events, and those of a backfill or a trigger, have a plain UUID for an id. */
  private boolean mayBeAnothers(ConsumerRecord<byte[], byte[]> record) {
    String id = TopicReader.header(record, Header.ID);
    return id != null
        && id.length() == PLAIN_ID_LENGTH
        && (mayBeShared
            || TopicReader.header(record, Header.BACKFILL) == null
                && (table.is(Trait.FROM_LOG) || neighbours.hasManualEvents(topic)));
  }

  /**
   * See {@link Format#deletion}. The record can be from before a column was withdrawn or masked.
   */
  List<byte @Nullable []> deletion(ConsumerRecord<byte[], byte[]> last) {
    Set<String> sent = fields.isEmpty() ? fieldsOf(last.key()) : fields;
    return table
        .format()
        .deletion(
            TopicReader.decode(last),
            field -> sent.contains(field) && !table.secrets().contains(field),
            settings);
  }

  private boolean isOfTable(DecodedRecord decoded) {
    return decoded.table() != null && table.isNamed(decoded.table());
  }

  /**
   * A topic can have other subscriptions' events and manual ones, and only an envelope says whose
   * it is.
   */
  private boolean isOwn(ConsumerRecord<byte[], byte[]> record, DecodedRecord decoded) {
    String id = TopicReader.header(record, Header.ID);
    Optional<Boolean> byItsId = id == null ? Optional.empty() : neighbours.isOf(table, id);
    if (byItsId.isPresent() && (table.isUpsert() || !byItsId.get())) {
      return byItsId.get();
    } else if (table.isUpsert()) {
      return (decoded.table() == null || table.is(Trait.HAS_PAYLOAD_EXPRESSION))
          && (table.is(Trait.HAS_OWN_KEY) || hasOwnKeyFields(record.key()));
    } else if (record.value() == null) {
      // pgstream's own tombstones come after an envelope that says the same, or are not this
      // subscription's.
      return id == null;
    }
    DecodedRecord.Source source = decoded.source();
    return source != null
        && source.format().equals(table.format())
        && (source.subscription() == null
            ? isOfTable(decoded)
            : table.key().equals(source.subscription()) && (isAlone || isOfTable(decoded)));
  }

  private boolean hasOwnKeyFields(byte[] key) {
    Set<String> given = fieldsOf(key);
    return keyFields.isEmpty() ? !given.isEmpty() : keyFields.equals(given);
  }

  private boolean isPartial(DecodedRecord decoded) {
    return table.is(Trait.KEEPS_IDENTITY) && table.format().lacksValues(decoded, fields, settings);
  }

  Optional<Finding> judge(KeyHistory history) {
    return wasJustTruncated ? Optional.of(Finding.CHANGED) : history.judge(truncated, ifSurplus());
  }

  private Finding ifSurplus() {
    if (!table.isUpsert() && (table.is(Trait.HAS_FILTER) || table.is(Trait.ROUTES_BY_ROW))) {
      return Finding.LEFT_BEHIND;
    }
    return hasUnroutedRows ? Finding.UNROUTED : Finding.SURPLUS;
  }
}
