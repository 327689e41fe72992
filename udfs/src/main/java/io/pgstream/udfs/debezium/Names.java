package io.pgstream.udfs.debezium;

import static java.util.stream.Collectors.joining;

import java.util.stream.IntStream;

/** Names of schemas and fields, made fit for Avro if the options ask for that. */
record Names(DebeziumOptions options) {
  String ofSchema(String name) {
    return adjusted(name, options.get("schema.name.adjustment.mode"), ".");
  }

  String ofField(String name) {
    return adjusted(name, options.get("field.name.adjustment.mode"), "");
  }

  private static String adjusted(String name, String mode, String separator) {
    return switch (mode) {
      case "avro" ->
          name.replaceFirst("^[0-9]", "_$0")
              .chars()
              .mapToObj(c -> isPlain(c, separator) ? Character.toString(c) : "_")
              .collect(joining());
      case "avro_unicode" ->
          IntStream.range(0, name.length())
              .mapToObj(
                  i ->
                      isPlain(name.charAt(i), separator)
                              && (i > 0 || Character.isLetter(name.charAt(0)))
                          ? name.substring(i, i + 1)
                          : escaped(name.charAt(i)))
              .collect(joining());
      default -> name;
    };
  }

  private static boolean isPlain(int c, String separator) {
    return c < 128 && (Character.isLetterOrDigit(c) || separator.indexOf(c) >= 0);
  }

  private static String escaped(char c) {
    return (c < 256 ? "_u00" : "_u") + Integer.toHexString(c);
  }
}
