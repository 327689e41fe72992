package io.pgstream.udfs.rule;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.format.RowWriter;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Gives each of a subscription's events an id that is the same whenever it is sent. It ends with
 * the subscription's own id, or with that and a {@link PendingRecord.Kind}, so that a record shows
 * who wrote it.
 */
@Internal
public final class EventIds {
  public static final int UUID_LENGTH = 36;

  private final String subscription;
  private final @Nullable String backfill;
  private final RowWriter primaryKey;
  private final JsonBuffer out = new JsonBuffer();

  EventIds(RowSchema schema, String subscription, @Nullable String backfill) {
    this.subscription = subscription;
    this.backfill = backfill;
    primaryKey = new RowWriter(schema.key());
  }

  /** A backfill's row has no fixed place in the log, so it goes by its key. */
  String of(Change change) {
    return backfill == null || primaryKey.isEmpty() || primaryKey.hasOmitted(change.row())
        ? Long.toHexString(change.commit().lsn()) + '-' + change.ordinal() + '-' + subscription
        : UUID.nameUUIDFromBytes(primaryKey.key(change.row(), out.raw(backfill)))
            + "-"
            + subscription;
  }

  /**
   * The subscription that an id names; null for a manual event, and for some events of earlier
   * releases.
   */
  public static @Nullable String subscriptionIn(String id) {
    // The last group of a UUID is longer than the name of any kind.
    int lastDash = id.lastIndexOf('-');
    int end = id.length() - lastDash > "-tombstone".length() ? id.length() : lastDash;
    return end > UUID_LENGTH ? id.substring(end - UUID_LENGTH, end) : null;
  }
}
