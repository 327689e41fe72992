package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.udfs.json.InvalidValueException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Makes events of Debezium's records: through Connect's plugins if there are any, and else as JSON.
 * An instance is for one thread.
 */
@Internal
public final class DebeziumOutput {
  private final ConnectJson json;
  private final @Nullable ConnectPlugins plugins;

  public DebeziumOutput(DebeziumOptions options, @Nullable ConnectPlugins plugins) {
    json = new ConnectJson(options.schemas());
    this.plugins = plugins;
  }

  /**
   * Null if a transform drops the record. A dead letter has the record as it was before the
   * plugins.
   */
  public @Nullable Event event(DebeziumRecord record) {
    try {
      return plugins == null ? asJson(record) : plugins.apply(record);
    } catch (InvalidValueException e) {
      return asJson(record).withFailure(String.valueOf(e.getMessage()));
    }
  }

  private Event asJson(DebeziumRecord record) {
    List<Header> headers =
        record.headers().stream()
            .map(
                header ->
                    new Header(
                        header.getKey(),
                        header.getValue().value() instanceof ConnectValue.Text text
                            ? text.string().getBytes(UTF_8)
                            : json.header(header.getValue())))
            .toList();
    return new Event(
            record.id(),
            record.topic(),
            record.key() == null ? null : json.key(record.key()),
            headers,
            record.value() == null ? null : json.value(record.value()),
            null,
            record.origin())
        .placed(record.partition(), null);
  }
}
