package io.pgstream.job.postgres.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Proves that a job of this database wrote a dead letter. Sending one again reads rows with the
 * job's rights, so a record that someone else has put in that topic must not count. It is for one
 * thread.
 */
@Internal
public final class LetterSignature {
  public static final String HEADER = "pgstream-signature";
  public static final int BYTES = 64;
  private static final String ALGORITHM = "HmacSHA256";

  private final Mac mac;
  private final long unsignedBeforeMillis;

  /**
   * @param unsignedBeforeMillis when the stream was upgraded from a release that signed nothing
   */
  LetterSignature(byte[] key, long unsignedBeforeMillis) {
    this.unsignedBeforeMillis = unsignedBeforeMillis;
    try {
      mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(key, ALGORITHM));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JVM has " + ALGORITHM, e);
    }
  }

  /** The value of the header. */
  public byte[] of(String id, byte[] letter) {
    mac.update((id + '\0').getBytes(UTF_8));
    return HexFormat.of().formatHex(mac.doFinal(letter)).getBytes(UTF_8);
  }

  public boolean accepts(String id, byte[] letter, long millis, @Nullable String signature) {
    return signature == null
        ? millis < unsignedBeforeMillis
        : MessageDigest.isEqual(of(id, letter), signature.getBytes(UTF_8));
  }
}
