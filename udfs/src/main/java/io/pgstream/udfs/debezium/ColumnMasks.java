package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.value.Oids;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.util.InstantiationUtil;

/**
 * Debezium's {@code column.mask.*} and {@code column.truncate.*}. They change values and leave keys
 * alone.
 */
final class ColumnMasks {
  /**
   * @param ofNull what is sent for a null
   */
  record Masked(Encoding encoding, ConnectValue ofNull) {}

  private static final Pattern TRUNCATE =
      Pattern.compile("column\\.truncate\\.to\\.(\\d{1,9})\\.chars");
  private static final Pattern STARS = Pattern.compile("column\\.mask\\.with\\.(\\d{1,6})\\.chars");
  private static final Pattern HASH =
      Pattern.compile("column\\.mask\\.hash\\.(v2\\.)?(.+?)\\.with\\.salt\\.(.+)");

  /** The first that names a column is the one that applies. */
  private static final List<Pattern> KINDS = List.of(TRUNCATE, STARS, HASH);

  private record Rule(Matcher option, NameList columns) {}

  private final List<Rule> rules = new ArrayList<>();

  ColumnMasks(DebeziumOptions options) {
    for (Pattern kind : KINDS) {
      new TreeMap<>(options.given())
          .forEach(
              (name, columns) -> {
                Matcher option = kind.matcher(name);
                if (option.matches()) {
                  rules.add(new Rule(option, NameList.of(columns)));
                }
              });
    }
  }

  static boolean isOption(String name) {
    return KINDS.stream().anyMatch(kind -> kind.matcher(name).matches());
  }

  static void check(String name, String columns) {
    NameList.of(columns);
    Matcher hash = HASH.matcher(name);
    if (hash.matches()) {
      digest(hash.group(2));
    }
  }

  /**
   * @param name as {@code schema.table.column}
   */
  Masked apply(String name, Column column, Encoding plain) {
    Matcher option =
        rules.stream()
            .filter(rule -> rule.columns().has(name))
            .map(Rule::option)
            .findFirst()
            .orElse(null);
    if (option == null) {
      return new Masked(plain, ConnectValue.NULL);
    }
    boolean hasLength =
        (column.type() == Oids.VARCHAR || column.type() == Oids.BPCHAR) && column.modifier() > 4;
    int length = hasLength ? column.modifier() - 4 : Integer.MAX_VALUE;
    if (option.pattern().equals(TRUNCATE)) {
      int most = Integer.parseInt(option.group(1));
      return new Masked(
          most >= length || !Set.of("string", "bytes").contains(plain.schema().type())
              ? plain
              : truncated(plain, most),
          ConnectValue.NULL);
    }
    ConnectSchema schema = plain.schema().parameter("masked", "true");
    if (!schema.type().equals("string")) {
      return new Masked(new Encoding(schema, plain.reader()), ConnectValue.NULL);
    } else if (option.pattern().equals(STARS)) {
      ConnectValue stars = ConnectValue.of("*".repeat(Integer.parseInt(option.group(1))));
      return new Masked(new Encoding(schema, (text, from, to) -> stars), stars);
    }
    MessageDigest digest = digest(option.group(2));
    byte[] salt = option.group(3).getBytes(UTF_8);
    boolean hashesText = option.group(1) != null;
    return new Masked(
        Encoding.of(
            schema,
            text -> {
              digest.update(salt);
              return cut(
                  HexFormat.of()
                      .formatHex(
                          digest.digest(hashesText ? text.getBytes(UTF_8) : serialized(text))),
                  length);
            }),
        ConnectValue.NULL);
  }

  private static Encoding truncated(Encoding plain, int most) {
    return new Encoding(
        plain.schema().parameter("truncateLength", Integer.toString(most)),
        (text, from, to) -> {
          ConnectValue value = plain.reader().read(text, from, to);
          if (value instanceof ConnectValue.Text whole) {
            return cut(whole.string(), most);
          }
          // A decimal's bytes are not Debezium's to cut.
          return value instanceof ConnectValue.Bytes bytes
                  && plain.schema().logicalType() == null
                  && bytes.value().length > most
              ? new ConnectValue.Bytes(Arrays.copyOf(bytes.value(), most))
              : value;
        });
  }

  private static ConnectValue cut(String text, int most) {
    return ConnectValue.of(text.substring(0, Math.min(most, text.length())));
  }

  /** The first version of the hash is of the string as Java serializes it. */
  private static byte[] serialized(String text) {
    try {
      return InstantiationUtil.serializeObject(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static MessageDigest digest(String algorithm) {
    try {
      return MessageDigest.getInstance(algorithm);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalArgumentException(
          "names a hash that Java does not have. Use one such as SHA-256", e);
    }
  }
}
