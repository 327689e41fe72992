package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.event.Header;
import io.pgstream.udfs.json.InvalidValueException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes events of Debezium's records: through Connect's plugins if there are any, and else as JSON.
 * An instance is for one thread.
 */
final class DebeziumOutput {
  private final ConnectJson json;
  private final @Nullable ConnectPlugins plugins;

  DebeziumOutput(DebeziumOptions options, @Nullable ConnectPlugins plugins) {
    json = new ConnectJson(options.schemas());
    this.plugins = plugins;
  }

  /** Null if a transform drops the record. */
  @Nullable Event event(DebeziumRecord record) {
    if (plugins == null) {
      return asJson(record);
    }
    try {
      return plugins.apply(record);
    } catch (InvalidValueException e) {
      return naming(record, new Failure(Failure.Code.PLUGIN, String.valueOf(e.getMessage())));
    }
  }

  /** The dead letter of a record that failed before it reached the plugins. */
  Event failed(DebeziumRecord record, Failure failure) {
    // What follows the colon can quote a value.
    return naming(record, new Failure(failure.code(), failure.reason().split(":", 2)[0]));
  }

  /**
   * Any value may be one that a plugin would have masked, so the letter only says which row it was.
   * Its value is empty and not null, which a retry would send as a tombstone.
   */
  private Event naming(DebeziumRecord record, Failure reason) {
    ConnectRecord key = record.subject().key();
    return new Event(
        record.id(),
        record.subject().topic(),
        key == null ? null : json.key(key),
        List.of(),
        new byte[0],
        reason,
        record.origin());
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
