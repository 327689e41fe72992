package io.pgstream.udfs.select;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.Json;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** What is sent in place of a text. */
sealed interface Mask {
  byte[] apply(byte[] text, int from, int to);

  static Mask of(Json rule) {
    if (!rule.get("hash").isNull()) {
      return new Hash(rule.get("hash").text().getBytes(UTF_8));
    }
    return rule.get("stars").isNull()
        ? new Truncate(rule.get("truncate").intValue())
        : new Stars("*".repeat(rule.get("stars").intValue()).getBytes(UTF_8));
  }

  /** It is for one thread. */
  final class Hash implements Mask {
    private final byte[] salt;
    private final MessageDigest sha256;

    Hash(byte[] salt) {
      this.salt = salt;
      try {
        sha256 = MessageDigest.getInstance("SHA-256");
      } catch (NoSuchAlgorithmException e) {
        throw new IllegalStateException("Every JVM has SHA-256", e);
      }
    }

    @Override
    public byte[] apply(byte[] text, int from, int to) {
      sha256.update(salt);
      sha256.update(text, from, to - from);
      return HexFormat.of().formatHex(sha256.digest()).getBytes(UTF_8);
    }
  }

  record Stars(byte[] stars) implements Mask {
    @Override
    public byte[] apply(byte[] text, int from, int to) {
      return stars;
    }
  }

  record Truncate(int characters) implements Mask {
    @Override
    public byte[] apply(byte[] text, int from, int to) {
      String whole = new String(text, from, to - from, UTF_8);
      return whole
          .substring(
              0,
              whole.offsetByCodePoints(
                  0, Math.min(characters, whole.codePointCount(0, whole.length()))))
          .getBytes(UTF_8);
    }
  }
}
