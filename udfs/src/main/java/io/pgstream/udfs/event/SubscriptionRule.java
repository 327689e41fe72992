package io.pgstream.udfs.event;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One subscription in pgstream's format, bound to one version of its table. */
final class SubscriptionRule implements Rule {
  private final JsonBuffer out = new JsonBuffer();
  private final Subscription subscription;
  private final String tableName;
  private final Selector selector;
  private final EventIds ids;
  private final RowWriter primaryKey;
  private final Envelope envelope;
  private final Extensions extensions;

  SubscriptionRule(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    this.subscription = subscription;
    tableName = table.qualifiedName();
    selector =
        new Selector(
            table,
            definition,
            subscription,
            definition.primaryKey(),
            new Route(settings.defaultTopic(), null, List.of(), null));
    ids = new EventIds(table, definition, subscription);
    primaryKey = new RowWriter(table, definition.types(), definition.primaryKey());
    envelope = new Envelope(table, definition.types(), subscription);
    extensions = Extensions.of("payload_extensions", subscription, table, definition.types());
  }

  @Override
  public List<Part> route(Change change) {
    Route route = selector.route(change);
    if (route == null
        || route.key() != null
        || primaryKey.isEmpty()
        || change.operation() == Operation.TRUNCATE) {
      return Part.whole(route);
    }
    return Part.whole(route.withKey(primaryKey.key(change.row(), out)));
  }

  /** An event that has failed has no extensions. */
  @Override
  public Event build(Change change, Part part, @Nullable String transaction) {
    Route route = part.route();
    int plain = envelope.open(change, out).size();
    try {
      if (route.failure() == null) {
        extensions.writeFields(change, out);
      }
    } catch (InvalidValueException e) {
      out.truncate(plain);
      route = route.failed(String.valueOf(e.getMessage()));
    }
    return new Event(
        ids.of(change),
        route,
        out.raw('}').take(),
        new Event.Origin(subscription.key(), tableName, change.operation(), change.commit()));
  }

  @Override
  public boolean covers(Operation operation) {
    return subscription.operations().contains(operation);
  }
}
