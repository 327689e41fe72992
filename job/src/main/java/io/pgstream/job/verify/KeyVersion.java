package io.pgstream.job.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * One thing that the table or the topic says of a key.
 *
 * @param fold which table and topic it is of
 * @param digest of the row's values
 * @param millis when the change was made, as far as its record tells
 * @param location of the record, if it is from one
 */
record KeyVersion(int fold, String key, Kind kind, long digest, long millis, Location location) {
  private static final List<Kind> KINDS = List.of(Kind.values());

  enum Kind {
    /** The table has this row. */
    IN_TABLE,
    /** The table has a row whose event would be a dead letter. */
    UNDELIVERABLE,
    /** A record has this row. */
    IN_TOPIC,
    /** The same, by an update that gave the row this key. */
    MOVED_IN,
    /** The same, but the record may be another writer's. */
    UNSURE,
    /** The same, but the record is another writer's. */
    ANOTHERS,
    /** A record has the row, but for a TOASTed value that the log lacked. */
    PARTIAL,
    DELETED,
    /** A record of another key says that the row had this key before. */
    MOVED,
    /** A record was written after the reading of the table had begun. */
    RECENT
  }

  KeyVersion of(int otherFold) {
    return new KeyVersion(otherFold, key, kind, digest, millis, location);
  }

  /** For two records of one key. Across partitions only times give an order. */
  boolean isAfter(KeyVersion other) {
    return location.partition() == other.location.partition()
        ? location.offset() >= other.location.offset()
        : millis >= other.millis;
  }

  /**
   * For records of different keys, which subtasks can write to one partition in either order.
   * Positive if this came after the other, and zero if that cannot be told.
   */
  int compareInTime(KeyVersion other) {
    int byTime = Long.compare(millis, other.millis);
    return location.partition() != other.location.partition()
            || byTime == Long.compare(location.offset(), other.location.offset())
        ? byTime
        : 0;
  }

  /**
   * @param isBare whether the key alone makes the tombstone that removes the record
   */
  record Location(int partition, long offset, int bytes, boolean isBare) {
    static final Location NONE = new Location(-1, -1, 0, false);
  }

  void writeTo(DataOutput out) throws IOException {
    byte[] utf8 = key.getBytes(UTF_8);
    out.writeInt(utf8.length);
    out.write(utf8);
    out.writeInt(fold);
    out.writeByte(KINDS.indexOf(kind));
    out.writeLong(digest);
    out.writeLong(millis);
    out.writeInt(location.partition());
    out.writeLong(location.offset());
    out.writeInt(location.bytes());
    out.writeBoolean(location.isBare());
  }

  static KeyVersion readFrom(DataInputStream in) throws IOException {
    String key = new String(in.readNBytes(in.readInt()), UTF_8);
    return new KeyVersion(
        in.readInt(),
        key,
        KINDS.get(in.readByte()),
        in.readLong(),
        in.readLong(),
        new Location(in.readInt(), in.readLong(), in.readInt(), in.readBoolean()));
  }
}
