package io.pgstream.udfs.event;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.JsonBuffer;
import org.jspecify.annotations.Nullable;

/** One subscription, bound to one version of its table. */
final class SubscriptionRule implements Rule {
  private final JsonBuffer out = new JsonBuffer();
  private final Subscription subscription;
  private final String tableName;
  private final Route fixedRoute;
  private final RowWriter primaryKey;
  private final Envelope envelope;

  SubscriptionRule(Table table, Definition definition, Subscription subscription, Route fallback) {
    this.subscription = subscription;
    tableName = table.qualifiedName();
    fixedRoute = fallback.with(subscription.metadata());
    primaryKey = new RowWriter(table, definition.types(), definition.primaryKey());
    envelope = new Envelope(table, definition.types(), subscription);
  }

  @Override
  public @Nullable Route route(Change change) {
    if (!subscription.operations().contains(change.operation())) {
      return null;
    }
    Route route = fixedRoute;
    if (route.key() == null && !primaryKey.isEmpty()) {
      route = route.withKey(primaryKey.write(change.row(), out).take());
    }
    return change.whole()
        ? route
        : route.failed("the log lacks the old row: the table's replica identity was not FULL");
  }

  @Override
  public Event build(Change change, Route route) {
    String id =
        Long.toHexString(change.commit().lsn()) + '-' + change.ordinal() + '-' + subscription.id();
    return new Event(
        id, route, envelope.open(change, out).raw('}').take(), subscription.key(), tableName);
  }
}
