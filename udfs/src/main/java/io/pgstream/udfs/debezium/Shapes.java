package io.pgstream.udfs.debezium;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Postgres's geometric types, which Debezium writes as well-known binary. */
final class Shapes {
  private static final String GEOMETRY = "io.debezium.data.geometry.";
  private static final ConnectSchema REAL = ConnectSchema.of("double").required();
  private static final ConnectSchema.Field SRID = ConnectSchema.of("int32").field("srid");
  private static final ConnectSchema POINT =
      described(
          List.of(REAL.field("x"), REAL.field("y"), ConnectSchema.of("bytes").field("wkb"), SRID),
          "Point",
          1,
          "Geometry (POINT)");

  private static final int WKB_POINT = 1;
  private static final int WKB_LINE = 2;
  private static final int WKB_POLYGON = 3;

  private Shapes() {}

  static Encoding of(String type) {
    return switch (type) {
      case "point" -> shape(POINT, Shapes::point);
      case "circle" ->
          shape(
              described(
                  List.of(POINT.required().field("center"), REAL.field("radius")),
                  "Circle",
                  1,
                  "Geometry (CIRCLE)"),
              n -> ConnectValue.struct(point(n), real(n[2])));
      case "line" ->
          shape(
              described(
                  List.of(REAL.field("a"), REAL.field("b"), REAL.field("c")),
                  "Line",
                  1,
                  "Geometry (LINE)"),
              n -> ConnectValue.struct(real(n[0]), real(n[1]), real(n[2])));
      default ->
          Encoding.of(
              described(
                  List.of(
                      ConnectSchema.of("bytes").required().field("wkb"),
                      SRID,
                      ConnectSchema.stringMap(ConnectSchema.of("string").required())
                          .field("extensions")),
                  "Geometry",
                  2,
                  "Geometry"),
              text -> geometry(type, text));
    };
  }

  private static ConnectSchema described(
      List<ConnectSchema.Field> fields, String name, int version, String doc) {
    return ConnectSchema.struct(fields).named(GEOMETRY + name, version).documented(doc);
  }

  private static Encoding shape(ConnectSchema schema, Function<double[], ConnectValue> reader) {
    return Encoding.of(schema, text -> reader.apply(numbers(text)));
  }

  private static ConnectValue real(double value) {
    return new ConnectValue.Real(value);
  }

  private static double[] numbers(String text) {
    return Stream.of(text.split("[(),<>{}\\[\\]]+"))
        .filter(part -> !part.isEmpty())
        .mapToDouble(Double::parseDouble)
        .toArray();
  }

  private static ConnectValue point(double[] n) {
    return ConnectValue.struct(
        real(n[0]),
        real(n[1]),
        new ConnectValue.Bytes(wkb(WKB_POINT, Arrays.copyOf(n, 2))),
        ConnectValue.NULL);
  }

  private static ConnectValue geometry(String type, String text) {
    double[] n = numbers(text);
    if (type.equals("box")) {
      n = new double[] {n[0], n[1], n[0], n[3], n[2], n[3], n[2], n[1]};
    }
    boolean ring = type.equals("box") || type.equals("polygon");
    if (type.equals("box") || (ring && (n[0] != n[n.length - 2] || n[1] != n[n.length - 1]))) {
      n = DoubleStream.concat(DoubleStream.of(n), DoubleStream.of(n[0], n[1])).toArray();
    }
    Map<String, ConnectValue> extensions = new LinkedHashMap<>();
    extensions.put("type", ConnectValue.of(type));
    if (type.equals("path")) {
      extensions.put("closed", ConnectValue.of(String.valueOf(text.startsWith("("))));
    }
    return ConnectValue.struct(
        new ConnectValue.Bytes(wkb(ring ? WKB_POLYGON : WKB_LINE, n)),
        ConnectValue.NULL,
        new ConnectValue.Entries(extensions));
  }

  private static byte[] wkb(int kind, double[] coordinates) {
    // A point has no counts, a line has one, and a polygon has one of its rings too.
    ByteBuffer bytes =
        ByteBuffer.allocate(1 + 4 * kind + 8 * coordinates.length)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put((byte) 1)
            .putInt(kind);
    if (kind == WKB_POLYGON) {
      bytes.putInt(1);
    }
    if (kind != WKB_POINT) {
      bytes.putInt(coordinates.length / 2);
    }
    DoubleStream.of(coordinates).forEach(bytes::putDouble);
    return bytes.array();
  }
}
