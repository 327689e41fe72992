package io.pgstream.udfs.format;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.expression.Extensions;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.route.Route;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** pgstream's own envelope, keyed by the primary key. */
final class PgstreamFormat implements Format {
  private final JsonBuffer out = new JsonBuffer();
  private final Subscription subscription;
  private final String topic;
  private final List<String> keyColumns;
  private final RowWriter primaryKey;
  private final Envelope envelope;
  private final Extensions extensions;

  PgstreamFormat(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    this.subscription = subscription;
    topic = settings.defaultTopic();
    keyColumns = definition.primaryKey();
    primaryKey = new RowWriter(table, definition.types(), keyColumns);
    envelope = new Envelope(table, definition.types(), subscription);
    extensions = Extensions.of("payload_extensions", subscription, table, definition.types());
  }

  @Override
  public Route defaultRoute() {
    return Route.to(topic);
  }

  @Override
  public boolean sends(String column, boolean isOld) {
    return subscription.includes(column);
  }

  @Override
  public List<String> keyColumns() {
    return keyColumns;
  }

  @Override
  public List<PendingRecord> records(Change change, Route route) {
    boolean needsKey =
        route.key() == null && !primaryKey.isEmpty() && change.operation() != Operation.TRUNCATE;
    return PendingRecord.one(needsKey ? route.withKey(primaryKey.key(change.row(), out)) : route);
  }

  /** An event that has failed has no extensions. */
  @Override
  public byte[] value(Change change, PendingRecord record, @Nullable TransactionOrder order) {
    out.truncate(0);
    envelope.open(change, out);
    if (record.route().failure() == null) {
      extensions.writeFields(change, out);
    }
    return out.raw('}').take();
  }
}
