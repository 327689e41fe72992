package io.pgstream.udfs.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.expression.Expression;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.TypeTree;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The part of a subscription that is the same in every format: its filter and its routing. */
final class Selector {
  private final Subscription subscription;
  private final Table table;
  private final Predicate<String> isSent;
  private final Route fallback;
  private final Route fixed;
  private final @Nullable Expression filter;
  private final Extensions routing;

  Selector(
      Table table,
      Definition definition,
      Subscription subscription,
      List<String> key,
      Route defaults) {
    TypeTree types = definition.types();
    String backfill = definition.backfill();
    this.subscription = subscription;
    this.table = table;
    isSent = column -> subscription.includes(column) || key.contains(column);
    fallback =
        backfill == null
            ? defaults
            : defaults.withHeader("pgstream-backfill", backfill.getBytes(UTF_8));
    fixed = fallback.with(subscription.metadata());
    filter =
        subscription.expressionsOf("when_clause").stream()
            .findFirst()
            .map(compiled -> Expression.bind(compiled, table, types))
            .orElse(null);
    routing = Extensions.of("metadata_extensions", subscription, table, types);
  }

  /** Null if the change is not wanted. The route has a key only if the metadata gives one. */
  @Nullable Route route(Change change) {
    if (!subscription.operations().contains(change.operation())) {
      return null;
    } else if (!change.whole()) {
      return fixed.failed("the log lacks the old row: the table's replica identity was not FULL");
    }
    String garbling = change.garbling(table, isSent);
    if (garbling != null) {
      return fixed.failed(garbling);
    }
    try {
      if (filter != null && !filter.isTrue(change)) {
        return null;
      }
    } catch (InvalidValueException e) {
      return fixed.failed("when_clause: " + e.getMessage());
    }
    try {
      return routing.isEmpty()
          ? fixed
          : fallback.with(routing.over(subscription.metadata(), change));
    } catch (InvalidValueException e) {
      return fixed.failed(String.valueOf(e.getMessage()));
    }
  }
}
