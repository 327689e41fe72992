package io.pgstream.udfs.debezium;

import io.pgstream.event.Event;
import java.util.ServiceLoader;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Kafka Connect's transforms and converters, as a stream's options set them up. An instance is for
 * one thread.
 */
@Internal
public interface ConnectPlugins extends AutoCloseable {
  /** The plugins cannot be set up, or cannot work for now. Its message has no value in it. */
  final class Unavailable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Unavailable(String message) {
      super(message, null, false, false);
    }
  }

  /** The job provides one as a service, since loading the plugins reads files. */
  interface Loader {
    ConnectPlugins open(DebeziumOptions options);
  }

  static ConnectPlugins open(DebeziumOptions options) {
    return ServiceLoader.load(Loader.class, Loader.class.getClassLoader())
        .findFirst()
        .orElseThrow()
        .open(options);
  }

  /**
   * Null if a transform drops the record. It throws {@link InvalidValueException} for a record that
   * a plugin refuses, with no value in the message.
   */
  @Nullable Event apply(DebeziumRecord record);

  @Override
  void close();
}
