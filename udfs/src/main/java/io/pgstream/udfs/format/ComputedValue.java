package io.pgstream.udfs.format;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.debezium.TransactionOrder;
import io.pgstream.udfs.expression.Expression;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.route.Route;
import io.pgstream.udfs.route.Router;
import io.pgstream.udfs.select.Selector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A format's records, with a {@code payload_expression} for their values. A dead letter has the
 * format's own.
 */
record ComputedValue(Format format, Expression expression) implements Format {
  @Override
  public Route defaultRoute() {
    return format.defaultRoute();
  }

  @Override
  public boolean sends(String column, boolean isOld) {
    return false;
  }

  @Override
  public List<String> keyColumns() {
    return format.keyColumns();
  }

  @Override
  public List<PendingRecord> route(Change change, Selector selector, Router router) {
    return format.route(change, selector, router);
  }

  @Override
  public List<PendingRecord> records(Change change, Route route) {
    return format.records(change, route);
  }

  @Override
  public byte @Nullable [] value(
      Change change, PendingRecord record, @Nullable TransactionOrder order) {
    if (record.kind() != PendingRecord.Kind.CHANGE || record.route().failure() != null) {
      return format.value(change, record, order);
    }
    try {
      return expression.write(change, new JsonBuffer()).take();
    } catch (InvalidValueException e) {
      throw new InvalidValueException("payload_expression: " + e.getMessage());
    }
  }
}
