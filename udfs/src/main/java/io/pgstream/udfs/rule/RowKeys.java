package io.pgstream.udfs.rule;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.RowWriter;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.route.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Tells which rows a subscription key sends an event for, so that a backfill can leave them out.
 */
@Internal
public final class RowKeys {
  /** Stands for every row, after a TRUNCATE. */
  public static final String ALL = "*";

  private final JsonBuffer out = new JsonBuffer();
  private final Table table;
  private final String subscriptionKey;
  private final String sourceTable;
  private final List<Rule> rules = new ArrayList<>();
  private final @Nullable RowWriter primaryKey;

  /**
   * @param table the subscribed table, or the outbox
   * @param sourceTable the subscribed table's name, as trigger capture stores it
   */
  public RowKeys(Table table, String subscriptionKey, String sourceTable, StreamSettings settings) {
    this.table = table;
    this.subscriptionKey = subscriptionKey;
    this.sourceTable = sourceTable;
    if (table.isOutbox()) {
      primaryKey = null;
      rules.addAll(Rule.compile(table, settings));
      return;
    }
    Definition definition = Definition.of(table);
    primaryKey = new RowWriter(RowSchema.fields(table, definition, definition.primaryKey()));
    List<Rule> all = Rule.compile(table, settings);
    IntStream.range(0, all.size())
        // A TRUNCATE counts under any key, since it often has one of its own.
        .filter(
            i ->
                definition.subscriptions().get(i).key().equals(subscriptionKey)
                    || all.get(i).covers(Operation.TRUNCATE))
        .forEach(i -> rules.add(all.get(i)));
  }

  /** The primary keys that the change's event speaks for; none if it makes no event. */
  public List<String> sentBy(Change change) {
    boolean sent =
        primaryKey == null
            ? (subscriptionKey.equals(column(change, "subscription"))
                    || "TRUNCATE".equals(column(change, "operation")))
                && sourceTable.equals(column(change, "source_table"))
                && !"t".equals(column(change, "is_copy"))
            : rules.stream().anyMatch(rule -> !rule.route(change).isEmpty());
    return sent ? of(change) : List.of();
  }

  /** Where the change's events go. */
  public List<Route> routesOf(Change change) {
    return primaryKey == null
            && !(subscriptionKey.equals(column(change, "subscription"))
                && sourceTable.equals(column(change, "source_table")))
        ? List.of()
        : rules.stream()
            .flatMap(rule -> rule.route(change).stream())
            .map(PendingRecord::route)
            .toList();
  }

  /** The primary keys of a change's rows, as compact JSON. */
  public List<String> of(Change change) {
    RowWriter writer = primaryKey;
    if (change.operation() == Operation.TRUNCATE
        || (writer == null && "TRUNCATE".equals(column(change, "operation")))) {
      return List.of(ALL);
    } else if (writer == null) {
      return Stream.of(column(change, "row_key"), column(change, "old_key"))
          .filter(Objects::nonNull)
          .map(key -> Json.parseInOrder(key).compact())
          .toList();
    }
    return writer.isEmpty()
        ? List.of()
        : Stream.of(change.newRow(), change.oldRow())
            .filter(Objects::nonNull)
            .map(row -> new String(writer.key(row, out), UTF_8))
            .toList();
  }

  private @Nullable String column(Change change, String name) {
    return new OutboxRow(table, change).text(name);
  }
}
