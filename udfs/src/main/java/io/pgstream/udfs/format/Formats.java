package io.pgstream.udfs.format;

import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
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
          Map.entry("pgstream", PgstreamFormat::new), Map.entry("debezium", DebeziumFormat::new));

  private Formats() {}
}
