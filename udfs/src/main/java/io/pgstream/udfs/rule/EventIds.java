package io.pgstream.udfs.rule;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.format.RowWriter;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Gives each of a subscription's events an id that is the same whenever it is sent. */
final class EventIds {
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
        : UUID.nameUUIDFromBytes(primaryKey.key(change.row(), out.raw(backfill))).toString();
  }
}
