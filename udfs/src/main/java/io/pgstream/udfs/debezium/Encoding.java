package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.JsonBuffer;
import java.util.Base64;
import java.util.function.BiConsumer;

/**
 * How a type's values are written. A writer throws {@link InvalidValueException} for a value that
 * the schema cannot hold, where Debezium would drop or corrupt it.
 */
record Encoding(ConnectSchema schema, Writer writer) {
  interface Writer {
    void write(byte[] text, int from, int to, JsonBuffer out);
  }

  static final Encoding TEXT =
      new Encoding(ConnectSchema.of("string"), (text, from, to, out) -> out.string(text, from, to));

  static Encoding text(String name) {
    return new Encoding(TEXT.schema.named(name, 1), TEXT.writer);
  }

  static Encoding of(ConnectSchema schema, BiConsumer<String, JsonBuffer> writer) {
    return new Encoding(
        schema,
        (text, from, to, out) -> writer.accept(new String(text, from, to - from, UTF_8), out));
  }

  static InvalidValueException doesNotFit() {
    return new InvalidValueException("the value does not fit Debezium's type");
  }

  static JsonBuffer base64(byte[] bytes, JsonBuffer out) {
    return out.raw('"').raw(Base64.getEncoder().encode(bytes)).raw('"');
  }

  static JsonBuffer real(Number value, JsonBuffer out) {
    return Double.isFinite(value.doubleValue())
        ? out.raw(value.toString())
        : out.string(value.toString());
  }
}
