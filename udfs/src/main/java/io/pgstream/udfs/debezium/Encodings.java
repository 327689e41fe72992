package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.Numerics;
import io.pgstream.udfs.value.NestedText;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.TypeTree;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Chooses each type's encoding. A type that Debezium leaves out is sent as Postgres's text. */
record Encodings(DebeziumOptions options, TypeTree types) {
  private static final String DATA = "io.debezium.data.";

  Encoding of(int oid, int givenModifier) {
    PgType type = types.resolve(oid);
    int modifier = givenModifier >= 0 ? givenModifier : types.modifier(oid);
    if (type instanceof PgType.Array array) {
      return array(array, modifier);
    } else if (type instanceof PgType.Enumeration enumeration) {
      return new Encoding(
          Encoding.text(DATA + "Enum")
              .schema()
              .parameters("allowed", String.join(",", enumeration.labels())),
          Encoding.TEXT.writer());
    } else if (type instanceof PgType.Hstore) {
      return hstore();
    }
    String name = types.name(type.oid());
    return switch (name) {
      case "bool" ->
          new Encoding(
              ConnectSchema.of("boolean"),
              (text, from, to, out) -> out.raw(text[from] == 't' ? "true" : "false"));
      case "int2" -> whole("int16");
      case "int4" -> whole("int32");
      case "int8", "oid" -> whole("int64");
      case "float4" ->
          Encoding.of(
              ConnectSchema.of("float"), (text, out) -> Encoding.real(Float.valueOf(text), out));
      case "float8" ->
          Encoding.of(
              ConnectSchema.of("double"), (text, out) -> Encoding.real(Double.valueOf(text), out));
      case "numeric" -> decimal(modifier, UnaryOperator.identity());
      case "money" -> decimal(0, Encodings::amount);
      case "bytea" -> binary();
      case "bit", "varbit" -> bits(modifier < 0 ? Integer.MAX_VALUE : modifier);
      case "uuid" -> Encoding.text(DATA + "Uuid");
      case "json", "jsonb" -> Encoding.text(DATA + "Json");
      case "xml" -> Encoding.text(DATA + "Xml");
      case "ltree" -> Encoding.text(DATA + "Ltree");
      case "tsvector" -> Encoding.text(DATA + "Tsvector");
      case "date", "time", "timetz", "timestamp", "timestamptz", "interval" ->
          TimeEncodings.of(name, modifier, options);
      case "point", "circle", "line", "box", "lseg", "path", "polygon" -> Shapes.of(name);
      default -> Encoding.TEXT;
    };
  }

  private static Encoding whole(String type) {
    return new Encoding(ConnectSchema.of(type), (text, from, to, out) -> out.raw(text, from, to));
  }

  /** Money's text has the server's currency sign and separators, and two digits after the point. */
  private static String amount(String money) {
    BigDecimal amount = new BigDecimal(new BigInteger(money.replaceAll("\\D", "")), 2);
    return (money.contains("-") || money.contains("(") ? amount.negate() : amount).toPlainString();
  }

  /**
   * @param modifier numeric's precision and scale; negative for none, and 0 for money
   */
  private Encoding decimal(int modifier, UnaryOperator<String> number) {
    String mode = options.get("decimal.handling.mode");
    if (mode.equals("double")) {
      return Encoding.of(
          ConnectSchema.of("double"),
          (text, out) -> Encoding.real(Double.valueOf(number.apply(text)), out));
    } else if (mode.equals("string")) {
      Map<String, String> special =
          Map.of("NaN", "NAN", "Infinity", "POSITIVE_INFINITY", "-Infinity", "NEGATIVE_INFINITY");
      return Encoding.of(
          ConnectSchema.of("string"),
          (text, out) -> out.string(special.getOrDefault(text, number.apply(text))));
    } else if (modifier < 0) {
      return Encoding.of(
          ConnectSchema.struct(
                  List.of(
                      ConnectSchema.of("int32").required().field("scale"),
                      ConnectSchema.of("bytes").required().field("value")))
              .named(DATA + "VariableScaleDecimal", 1)
              .with("doc", "\"Variable scaled decimal\""),
          (text, out) -> {
            BigDecimal value = Numerics.fit(finite(text).stripTrailingZeros());
            Encoding.base64(
                    value.unscaledValue().toByteArray(),
                    out.raw("{\"scale\":").number(value.scale()).raw(",\"value\":"))
                .raw('}');
          });
    }
    int scale = modifier == 0 ? 2 : (((modifier - 4) & 0x7ff) ^ 1024) - 1024;
    ConnectSchema schema =
        ConnectSchema.of("bytes").named("org.apache.kafka.connect.data.Decimal", 1);
    return Encoding.of(
        modifier == 0
            ? schema.parameters("scale", "2")
            : schema.parameters(
                "scale", "" + scale, "connect.decimal.precision", "" + ((modifier - 4) >> 16)),
        (text, out) ->
            Encoding.base64(
                finite(number.apply(text))
                    .setScale(scale, RoundingMode.UNNECESSARY)
                    .unscaledValue()
                    .toByteArray(),
                out));
  }

  private static BigDecimal finite(String text) {
    if (text.charAt(text.length() - 1) > '9') {
      throw Encoding.doesNotFit();
    }
    return new BigDecimal(text);
  }

  private Encoding binary() {
    String mode = options.get("binary.handling.mode");
    Base64.Encoder base64 =
        mode.equals("base64-url-safe") ? Base64.getUrlEncoder() : Base64.getEncoder();
    return Encoding.of(
        ConnectSchema.of(mode.equals("bytes") ? "bytes" : "string"),
        (text, out) ->
            out.string(
                mode.equals("hex")
                    ? text.substring(2)
                    : base64.encodeToString(HexFormat.of().parseHex(text, 2, text.length()))));
  }

  /** The last bit is the least, and the least byte comes first. */
  private static Encoding bits(int length) {
    if (length == 1) {
      return Encoding.of(
          ConnectSchema.of("boolean"), (text, out) -> out.raw(String.valueOf(text.equals("1"))));
    }
    return Encoding.of(
        ConnectSchema.of("bytes").named(DATA + "Bits", 1).parameters("length", "" + length),
        (text, out) -> {
          BitSet bits = new BitSet();
          for (int i = 0; i < text.length(); i++) {
            bits.set(i, text.charAt(text.length() - 1 - i) == '1');
          }
          Encoding.base64(bits.toByteArray(), out);
        });
  }

  private Encoding hstore() {
    boolean asMap = options.get("hstore.handling.mode").equals("map");
    return new Encoding(
        asMap
            ? ConnectSchema.stringMap(ConnectSchema.of("string"))
            : Encoding.text(DATA + "Json").schema(),
        (text, from, to, out) -> {
          // Debezium's order is a HashMap's, and in a string the order shows.
          Map<String, @Nullable String> pairs = new HashMap<>();
          for (NestedText.Pair pair : new NestedText(text, from, to).hstore()) {
            byte[] value = pair.value();
            pairs.put(
                new String(pair.key(), UTF_8), value == null ? null : new String(value, UTF_8));
          }
          JsonBuffer object = new JsonBuffer().raw('{');
          pairs.forEach((key, value) -> object.field(key).string(value));
          String json = object.raw('}').toString();
          out.raw(asMap ? json : ConnectSchema.quoted(json));
        });
  }

  private Encoding array(PgType.Array type, int modifier) {
    Encoding element = of(type.element().oid(), modifier);
    boolean required = type.element() instanceof PgType.Enumeration;
    return new Encoding(
        ConnectSchema.array(required ? element.schema().required() : element.schema()),
        (text, from, to, out) ->
            new NestedText(text, from, to)
                .array(
                    type.delimiter(),
                    new NestedText.ArrayVisitor() {
                      private boolean opened;

                      @Override
                      public void open() {
                        if (opened) {
                          throw Encoding.doesNotFit();
                        }
                        opened = true;
                        out.raw('[');
                      }

                      @Override
                      public void element(byte @Nullable [] value) {
                        if (value != null) {
                          element.writer().write(value, 0, value.length, out.next());
                        } else if (required) {
                          throw Encoding.doesNotFit();
                        } else {
                          out.next().nothing();
                        }
                      }

                      @Override
                      public void close() {
                        out.raw(']');
                      }
                    }));
  }
}
