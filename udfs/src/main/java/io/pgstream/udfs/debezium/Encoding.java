package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import java.util.function.Function;

/**
 * How Postgres's text of a type becomes a Connect value. A reader throws {@link
 * InvalidValueException} for a value that the schema cannot hold, where Debezium would drop or
 * corrupt it.
 */
record Encoding(ConnectSchema schema, Reader reader) {
  interface Reader {
    ConnectValue read(byte[] text, int from, int to);
  }

  static final Encoding TEXT = new Encoding(ConnectSchema.of("string"), ConnectValue.Text::new);

  static Encoding text(String name) {
    return new Encoding(TEXT.schema.named(name, 1), TEXT.reader);
  }

  static Encoding of(ConnectSchema schema, Function<String, ConnectValue> reader) {
    return new Encoding(
        schema, (text, from, to) -> reader.apply(new String(text, from, to - from, UTF_8)));
  }

  /** Null if it does not fit. */
  ConnectValue readOrNull(String value) {
    try {
      byte[] text = value.getBytes(UTF_8);
      return reader.read(text, 0, text.length);
    } catch (RuntimeException e) {
      return ConnectValue.NULL;
    }
  }

  static InvalidValueException doesNotFit() {
    return new InvalidValueException("the value does not fit Debezium's type");
  }
}
