package io.pgstream.udfs.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Failure;
import io.pgstream.event.Header;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.expression.Extensions;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import org.apache.flink.annotation.Internal;

/** Applies a subscription's metadata, fixed and computed. */
@Internal
public final class Router {
  private final Json metadata;
  private final Extensions computed;
  private final Route defaults;
  private final Route fixed;

  /**
   * @param formatDefaults supplies what the metadata does not
   */
  public Router(
      Table table, Definition definition, Subscription subscription, Route formatDefaults) {
    String backfill = definition.backfill();
    metadata = subscription.metadata();
    computed = Extensions.of("metadata_extensions", subscription, table, definition.types());
    defaults =
        backfill == null
            ? formatDefaults
            : formatDefaults.withHeader(Header.BACKFILL, backfill.getBytes(UTF_8));
    fixed = defaults.with(metadata);
  }

  /** The route has a key only if the metadata gives one. */
  public Route route(Change change) {
    try {
      return computed.isEmpty() ? fixed : defaults.with(computed.over(metadata, change));
    } catch (InvalidValueException e) {
      return fixed.failed(Failure.ofExpression(e));
    }
  }

  /** Whether an expression gives the topic or the key. */
  public boolean computesPlace() {
    return computed.fields().contains("topic") || computed.fields().contains("key");
  }

  /** With nothing computed. */
  public Route fixed() {
    return fixed;
  }
}
