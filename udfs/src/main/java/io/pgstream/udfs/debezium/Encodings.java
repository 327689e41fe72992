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
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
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
              .parameter("allowed", String.join(",", enumeration.labels())),
          Encoding.TEXT.reader());
    } else if (type instanceof PgType.Hstore) {
      return hstore();
    }
    String name = types.name(type.oid());
    return switch (name) {
      case "bool" ->
          new Encoding(
              ConnectSchema.of("boolean"),
              (text, from, to) -> new ConnectValue.Bool(text[from] == 't'));
      case "int2" -> integer("int16");
      case "int4" -> integer("int32");
      case "int8", "oid" -> integer("int64");
      case "float4" ->
          Encoding.of(
              ConnectSchema.of("float"), text -> new ConnectValue.Real(Float.valueOf(text)));
      case "float8" ->
          Encoding.of(
              ConnectSchema.of("double"), text -> new ConnectValue.Real(Double.valueOf(text)));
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

  /** What Debezium sends for a column that cannot be null and whose old value the log lacks. */
  ConnectValue zero(int oid, Encoding encoding) {
    return types.name(types.resolve(oid).oid()).equals("timestamptz")
        ? ConnectValue.of("1970-01-01T00:00:00Z")
        : encoding.readOrNull(zeroText(oid));
  }

  private String zeroText(int oid) {
    PgType type = types.resolve(oid);
    return type instanceof PgType.Array
        ? "{}"
        : switch (types.name(type.oid())) {
          case "bool" -> "f";
          case "int2",
              "int4",
              "int8",
              "oid",
              "float4",
              "float8",
              "numeric",
              "money",
              "bit",
              "varbit" ->
              "0";
          case "bytea" -> "\\x";
          case "date" -> "1970-01-01";
          case "time", "interval" -> "00:00:00";
          case "timetz" -> "00:00:00+00";
          case "timestamp" -> "1970-01-01 00:00:00";

          case "point" -> "(0,0)";
          default -> "";
        };
  }

  private static Encoding integer(String type) {
    return Encoding.of(ConnectSchema.of(type), text -> ConnectValue.of(Long.parseLong(text)));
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
          text -> new ConnectValue.Real(Double.valueOf(number.apply(text))));
    } else if (mode.equals("string")) {
      Map<String, String> special =
          Map.of("NaN", "NAN", "Infinity", "POSITIVE_INFINITY", "-Infinity", "NEGATIVE_INFINITY");
      return Encoding.of(
          ConnectSchema.of("string"),
          text -> ConnectValue.of(special.getOrDefault(text, number.apply(text))));
    } else if (modifier < 0) {
      return Encoding.of(
          ConnectSchema.struct(
                  List.of(
                      ConnectSchema.of("int32").required().field("scale"),
                      ConnectSchema.of("bytes").required().field("value")))
              .named(DATA + "VariableScaleDecimal", 1)
              .documented("Variable scaled decimal"),
          text -> {
            BigDecimal value = Numerics.fit(finite(text).stripTrailingZeros());
            return ConnectValue.struct(
                ConnectValue.of(value.scale()),
                new ConnectValue.Bytes(value.unscaledValue().toByteArray()));
          });
    }
    int scale = modifier == 0 ? 2 : (((modifier - 4) & 0x7ff) ^ 1024) - 1024;
    ConnectSchema schema =
        ConnectSchema.of("bytes")
            .named("org.apache.kafka.connect.data.Decimal", 1)
            .parameter("scale", "" + scale);
    return Encoding.of(
        modifier == 0
            ? schema
            : schema.parameter("connect.decimal.precision", "" + ((modifier - 4) >> 16)),
        text ->
            new ConnectValue.Bytes(
                finite(number.apply(text))
                    .setScale(scale, RoundingMode.UNNECESSARY)
                    .unscaledValue()
                    .toByteArray()));
  }

  private static BigDecimal finite(String text) {
    if (text.charAt(text.length() - 1) > '9') {
      throw Encoding.doesNotFit();
    }
    return new BigDecimal(text);
  }

  Encoding binary() {
    String mode = options.get("binary.handling.mode");
    Function<String, byte[]> bytes = text -> HexFormat.of().parseHex(text, 2, text.length());
    if (mode.equals("bytes")) {
      return Encoding.of(
          ConnectSchema.of("bytes"), text -> new ConnectValue.Bytes(bytes.apply(text)));
    }
    Base64.Encoder base64 =
        mode.equals("base64-url-safe") ? Base64.getUrlEncoder() : Base64.getEncoder();
    return Encoding.of(
        ConnectSchema.of("string"),
        text ->
            ConnectValue.of(
                mode.equals("hex") ? text.substring(2) : base64.encodeToString(bytes.apply(text))));
  }

  /** The last bit is the least, and the least byte comes first. */
  private static Encoding bits(int length) {
    if (length == 1) {
      return Encoding.of(
          ConnectSchema.of("boolean"), text -> new ConnectValue.Bool(text.equals("1")));
    }
    return Encoding.of(
        ConnectSchema.of("bytes").named(DATA + "Bits", 1).parameter("length", "" + length),
        text -> {
          BitSet bits = new BitSet();
          for (int i = 0; i < text.length(); i++) {
            bits.set(i, text.charAt(text.length() - 1 - i) == '1');
          }
          return new ConnectValue.Bytes(bits.toByteArray());
        });
  }

  private Encoding hstore() {
    boolean asMap = options.get("hstore.handling.mode").equals("map");
    ConnectSchema map = ConnectSchema.stringMap(ConnectSchema.of("string"));
    return new Encoding(
        asMap ? map : Encoding.text(DATA + "Json").schema(),
        (text, from, to) -> {
          // Debezium's order is a HashMap's, and in a string the order shows.
          Map<String, ConnectValue> pairs = new HashMap<>();
          for (NestedText.Pair pair : new NestedText(text, from, to).hstore()) {
            pairs.put(new String(pair.key(), UTF_8), ConnectValue.ofUtf8(pair.value()));
          }
          ConnectValue value = new ConnectValue.Entries(pairs);
          return asMap
              ? value
              : ConnectValue.ofUtf8(ConnectJson.write(map, value, new JsonBuffer()).take());
        });
  }

  private Encoding array(PgType.Array type, int modifier) {
    Encoding element = of(type.element().oid(), modifier);
    boolean required = type.element() instanceof PgType.Enumeration;
    return new Encoding(
        ConnectSchema.array(required ? element.schema().required() : element.schema()),
        (text, from, to) -> {
          List<ConnectValue> items = new ArrayList<>();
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
                    }

                    @Override
                    public void element(byte @Nullable [] value) {
                      if (value == null && required) {
                        throw Encoding.doesNotFit();
                      }
                      items.add(
                          value == null
                              ? ConnectValue.NULL
                              : element.reader().read(value, 0, value.length));
                    }

                    @Override
                    public void close() {}
                  });
          return new ConnectValue.Array(items);
        });
  }
}
