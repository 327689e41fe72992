package io.pgstream.udfs.select;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * What one subscription may send of a table. Every later step gets its rows from here, so that no
 * format, key or dead letter has a secret to leak.
 */
@Internal
public final class Redaction {
  private final Subscription subscription;
  private final Definition definition;
  private final BitSet excluded = new BitSet();
  private final Map<Integer, Mask> masks = new HashMap<>();

  public Redaction(Table table, Definition whole, Subscription asked) {
    if (!asked.secrets().isNull()) {
      SecretColumns secrets = new SecretColumns(table, asked.secrets(), whole.namesNow());
      IntStream.range(0, table.columns().size())
          .forEach(
              column ->
                  secrets
                      .ruleOf(column)
                      .ifPresent(
                          rule -> {
                            if (rule.isNull()) {
                              excluded.set(column);
                            } else {
                              masks.put(column, Mask.of(rule));
                            }
                          }));
    }
    subscription =
        asked.withColumns(
            IntStream.range(0, table.columns().size())
                .filter(column -> !excluded.get(column))
                .mapToObj(column -> table.columns().get(column).name())
                .filter(asked::includes)
                .collect(Collectors.toSet()));
    definition =
        whole.withKeysOf(
            asked,
            key ->
                key.stream().map(table::indexOf).allMatch(this::tellsRowsApart) ? key : List.of());
  }

  private boolean tellsRowsApart(int column) {
    return column < 0
        || (!excluded.get(column)
            && (!masks.containsKey(column) || masks.get(column) instanceof Mask.Hash));
  }

  /** With the columns that are sent. */
  public Subscription subscription() {
    return subscription;
  }

  /** With no key if a secret in it would make two rows' keys alike. */
  public Definition definition() {
    return definition;
  }

  public Change of(Change change) {
    boolean hasSecrets = !excluded.isEmpty() || !masks.isEmpty();
    Row before = change.oldRow();
    if (before != null && !change.hasAllValues() && subscription.keepsIdentity()) {
      before = before.asKeyAlone();
    } else if (!hasSecrets) {
      return change;
    }
    return hasSecrets
        ? change.withRows(conceal(before), conceal(change.newRow()))
        : change.withRows(before, change.newRow());
  }

  private @Nullable Row conceal(@Nullable Row row) {
    if (row == null) {
      return null;
    }
    List<byte @Nullable []> values = new ArrayList<>(row.size());
    for (int i = 0; i < row.size(); i++) {
      Mask mask = masks.get(i);
      values.add(
          row.isNull(i) || excluded.get(i)
              ? null
              : mask == null
                  ? Arrays.copyOfRange(row.bytes(), row.start(i), row.end(i))
                  : mask.apply(row.bytes(), row.start(i), row.end(i)));
    }
    return row.withValues(values, row.garbled(), row);
  }
}
