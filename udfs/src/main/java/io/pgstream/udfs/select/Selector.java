package io.pgstream.udfs.select;

import io.pgstream.event.Failure;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.expression.Expression;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.TypeTree;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Applies a subscription's operations and filter. */
@Internal
public final class Selector {
  private final Subscription subscription;
  private final Table table;
  private final Predicate<String> isSent;
  private final @Nullable Expression filter;

  /**
   * @param key the columns that are sent in the key, also if the subscription does not list them
   */
  public Selector(Table table, TypeTree types, Subscription subscription, List<String> key) {
    this.subscription = subscription;
    this.table = table;
    isSent = column -> subscription.includes(column) || key.contains(column);
    filter =
        subscription.expressionsOf("when_clause").stream()
            .findFirst()
            .map(compiled -> Expression.bind(compiled, table, types))
            .orElse(null);
  }

  public Selection select(Change change) {
    if (!subscription.operations().contains(change.operation())) {
      return Selection.SKIPPED;
    } else if (!change.hasAllValues() && !subscription.keepsIdentity()) {
      return new Selection.Failed(
          new Failure(
              Failure.Code.MISSING_VALUE,
              "the log lacks the old row: the table's replica identity was not FULL"));
    }
    Failure garbling = change.garbling(table, isSent);
    if (garbling != null) {
      return new Selection.Failed(garbling);
    }
    try {
      return filter == null || filter.isTrue(change) ? Selection.WANTED : Selection.SKIPPED;
    } catch (InvalidValueException e) {
      return new Selection.Failed(Failure.ofExpression(e.in("when_clause")));
    }
  }
}
