package io.pgstream.udfs.debezium;

import io.pgstream.udfs.json.JsonBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Postgres's geometric types, which Debezium writes as well-known binary. */
final class Shapes {
  private static final String GEOMETRY = "io.debezium.data.geometry.";
  private static final ConnectSchema REAL = ConnectSchema.of("double").required();
  private static final String SRID = ConnectSchema.of("int32").field("srid");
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
              (n, out) ->
                  Encoding.real(n[2], point(n, out.raw('{').field("center")).field("radius"))
                      .raw('}'));
      case "line" ->
          shape(
              described(
                  List.of(REAL.field("a"), REAL.field("b"), REAL.field("c")),
                  "Line",
                  1,
                  "Geometry (LINE)"),
              (n, out) ->
                  Encoding.real(
                          n[2],
                          Encoding.real(
                                  n[1], Encoding.real(n[0], out.raw('{').field("a")).field("b"))
                              .field("c"))
                      .raw('}'));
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
              (text, out) -> geometry(type, text, out));
    };
  }

  private static ConnectSchema described(
      List<String> fields, String name, int version, String doc) {
    return ConnectSchema.struct(fields)
        .named(GEOMETRY + name, version)
        .with("doc", ConnectSchema.quoted(doc));
  }

  private static Encoding shape(ConnectSchema schema, BiConsumer<double[], JsonBuffer> writer) {
    return Encoding.of(schema, (text, out) -> writer.accept(numbers(text), out));
  }

  private static double[] numbers(String text) {
    return Stream.of(text.split("[(),<>{}\\[\\]]+"))
        .filter(part -> !part.isEmpty())
        .mapToDouble(Double::parseDouble)
        .toArray();
  }

  private static JsonBuffer point(double[] n, JsonBuffer out) {
    Encoding.real(n[1], Encoding.real(n[0], out.raw('{').field("x")).field("y"));
    return Encoding.base64(wkb(WKB_POINT, Arrays.copyOf(n, 2)), out.field("wkb"))
        .field("srid")
        .nothing()
        .raw('}');
  }

  private static void geometry(String type, String text, JsonBuffer out) {
    double[] n = numbers(text);
    if (type.equals("box")) {
      n = new double[] {n[0], n[1], n[0], n[3], n[2], n[3], n[2], n[1]};
    }
    boolean ring = type.equals("box") || type.equals("polygon");
    if (type.equals("box") || (ring && (n[0] != n[n.length - 2] || n[1] != n[n.length - 1]))) {
      n = DoubleStream.concat(DoubleStream.of(n), DoubleStream.of(n[0], n[1])).toArray();
    }
    Encoding.base64(wkb(ring ? WKB_POLYGON : WKB_LINE, n), out.raw('{').field("wkb"))
        .field("srid")
        .nothing();
    out.field("extensions").raw('{').field("type").string(type);
    if (type.equals("path")) {
      out.field("closed").string(String.valueOf(text.startsWith("(")));
    }
    out.raw("}}");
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
