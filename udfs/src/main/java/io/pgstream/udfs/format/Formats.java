package io.pgstream.udfs.format;

import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.expression.Expression;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/** Every format, by its name in {@code pgstream.subscriptions.format}. */
@Internal
public final class Formats {
  public interface Factory {
    Format create(
        Table table, Definition definition, Subscription subscription, StreamSettings settings);
  }

  public static final Map<String, Factory> ALL =
      Map.ofEntries(
          Map.entry("pgstream", PgstreamFormat::new),
          Map.entry("debezium", DebeziumFormat::new),
          Map.entry("row", RowFormat::new));

  private Formats() {}

  public static Format of(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    Factory factory = ALL.get(subscription.format());
    if (factory == null) {
      throw new IllegalStateException(
          "Subscription \""
              + subscription.key()
              + "\" has a format of a later pgstream. Run that version.");
    }
    Format format = factory.create(table, definition, subscription, settings);
    return subscription.expressionsOf("payload_expression").stream()
        .findFirst()
        .<Format>map(
            compiled ->
                new ComputedValue(format, Expression.bind(compiled, table, definition.types())))
        .orElse(format);
  }
}
