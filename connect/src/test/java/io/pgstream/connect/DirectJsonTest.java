package io.pgstream.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.math.BigDecimal;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DirectJsonTest {
  private static final List<String> PIECES =
      List.of(
          "a", "{", "[", "\"", "\\", "/", "\n", "\037", "\177", "é", "€", "😀", "😀".substring(1));

  private final Random random = new Random(1);

  @ParameterizedTest
  @CsvSource({
    "schemas.enable,false",
    "schemas.enable,true",
    "decimal.format,numeric",
    "replace.null.with.default,false"
  })
  void itsBytesAreTheConverters(String key, String value) {
    Map<String, String> settings =
        key.equals("schemas.enable")
            ? Map.of(key, value)
            : Map.of(key, value, "schemas.enable", "false");
    try (JsonConverter stock = new JsonConverter();
        JsonConverter direct = new DirectJson()) {
      stock.configure(settings, false);
      direct.configure(settings, false);
      for (int i = 0; i < 500; i++) {
        SchemaAndValue record = struct(2);
        assertThat(new String(direct.fromConnectData("t", record.schema(), record.value()), UTF_8))
            .isEqualTo(
                new String(stock.fromConnectData("t", record.schema(), record.value()), UTF_8));
      }
    }
  }

  @Test
  void itLetsGoOfSchemasThatAreMadeForOneRecord() {
    try (JsonConverter direct = new DirectJson()) {
      direct.configure(Map.of("schemas.enable", "false"), false);
      WeakReference<Schema> first = writeWideRecord(direct);
      for (int i = 0; i < 200; i++) {
        writeWideRecord(direct);
      }
      System.gc();
      assertThat(first.refersTo(null)).isTrue();
    }
  }

  private static WeakReference<Schema> writeWideRecord(JsonConverter converter) {
    SchemaBuilder builder = SchemaBuilder.struct();
    IntStream.range(0, 500).forEach(i -> builder.field("f" + i, Schema.OPTIONAL_STRING_SCHEMA));
    Schema schema = builder.build();
    converter.fromConnectData("t", schema, new Struct(schema));
    return new WeakReference<>(schema);
  }

  private SchemaAndValue struct(int depth) {
    List<SchemaAndValue> fields =
        random
            .ints(random.nextInt(6), 0, depth > 0 ? 11 : 10)
            .mapToObj(kind -> kind == 10 ? struct(depth - 1) : scalar(kind))
            .toList();
    SchemaBuilder builder = SchemaBuilder.struct();
    fields.forEach(field -> builder.field(builder.fields().size() + text(), field.schema()));
    Struct struct = new Struct(builder.build());
    struct.schema().fields().forEach(field -> struct.put(field, fields.get(field.index()).value()));
    return new SchemaAndValue(struct.schema(), struct);
  }

  private SchemaAndValue scalar(int kind) {
    return switch (kind) {
      case 0 -> of(SchemaBuilder.int64(), random::nextLong);
      case 1 -> of(SchemaBuilder.int32(), random::nextInt);
      case 2 -> of(SchemaBuilder.int16(), () -> (short) random.nextInt());
      case 3 -> of(SchemaBuilder.bool(), random::nextBoolean);
      case 4 -> of(SchemaBuilder.float64(), random::nextDouble);
      case 5 -> of(Decimal.builder(2), () -> BigDecimal.valueOf(random.nextLong(), 2));
      case 6 -> of(Timestamp.builder(), () -> new Date(random.nextInt()));
      case 7 -> of(SchemaBuilder.array(Schema.STRING_SCHEMA), () -> List.of(text()));
      default -> of(SchemaBuilder.string(), this::text);
    };
  }

  private SchemaAndValue of(SchemaBuilder builder, Supplier<Object> values) {
    if (random.nextInt(4) == 0) {
      builder.defaultValue(values.get());
    }
    return new SchemaAndValue(
        builder.optional().build(), random.nextInt(4) == 0 ? null : values.get());
  }

  private String text() {
    return String.join(
        "", random.ints(random.nextInt(4), 0, PIECES.size()).mapToObj(PIECES::get).toList());
  }
}
