package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A value in Connect's data model. Its schema says how wide a number is, and names a struct's
 * fields.
 */
@Internal
public sealed interface ConnectValue {
  ConnectValue NULL = new Null();

  record Null() implements ConnectValue {}

  record Bool(boolean value) implements ConnectValue {}

  record Int(long value) implements ConnectValue {}

  /** A Float or a Double. */
  record Real(Number value) implements ConnectValue {}

  /** A stretch of UTF-8, so that a row's text is not copied. */
  record Text(byte[] utf8, int from, int to) implements ConnectValue {
    public String string() {
      return new String(utf8, from, to - from, UTF_8);
    }
  }

  record Bytes(byte[] value) implements ConnectValue {}

  record Array(List<ConnectValue> items) implements ConnectValue {}

  /** A map whose keys are strings. */
  record Entries(Map<String, ConnectValue> entries) implements ConnectValue {}

  /** In the order of its schema's fields. */
  record Struct(List<ConnectValue> values) implements ConnectValue {}

  static ConnectValue of(long number) {
    return new Int(number);
  }

  static ConnectValue of(@Nullable String text) {
    return text == null ? NULL : ofUtf8(text.getBytes(UTF_8));
  }

  static ConnectValue ofUtf8(byte @Nullable [] text) {
    return text == null ? NULL : new Text(text, 0, text.length);
  }

  static ConnectValue struct(ConnectValue... values) {
    return new Struct(Arrays.asList(values));
  }
}
