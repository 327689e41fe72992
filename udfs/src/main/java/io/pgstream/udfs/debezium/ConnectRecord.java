package io.pgstream.udfs.debezium;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A key or a value as Kafka Connect holds it, before any converter. */
@Internal
public record ConnectRecord(ConnectSchema schema, ConnectValue value) {
  private static final ConnectSchema TEXT = ConnectSchema.of("string");

  public static ConnectRecord ofText(byte @Nullable [] utf8) {
    return new ConnectRecord(TEXT, ConnectValue.ofUtf8(utf8));
  }
}
