package io.pgstream.job.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.value.Row;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Turns text in the database's own encoding into UTF-8. Postgres can do that as it sends, but one
 * byte that has no UTF-8 form would then stop the log for good. It is for one thread.
 */
@Internal
public final class ServerText {
  private static final byte[] REPLACEMENT = "\uFFFD".getBytes(UTF_8);

  private final String encoding;
  private final Function<byte[], Optional<byte[]>> convert;
  private final Map<ByteBuffer, Optional<byte[]>> characters = new HashMap<>();
  private boolean garbled;

  /**
   * @param convert gives one character in UTF-8, if it has that form
   */
  public ServerText(String encoding, Function<byte[], Optional<byte[]>> convert) {
    this.encoding = encoding;
    this.convert = convert;
  }

  /** Postgres itself is asked for each character, once. */
  public static ServerText of(Database database) {
    return new ServerText(
        database.text("show server_encoding"),
        character ->
            database
                .list(
                    row -> Optional.ofNullable(row.getBytes(1)),
                    "select pgstream.to_utf8(?)",
                    (Object) character)
                .get(0));
  }

  public boolean isUtf8() {
    return encoding.equals("UTF8");
  }

  public String name(byte[] bytes, int from, int to) {
    return isUtf8()
        ? new String(bytes, from, to - from, UTF_8)
        : new String(toUtf8(bytes, from, to), UTF_8);
  }

  /** What has no UTF-8 form becomes U+FFFD, and the row says in which columns. */
  public Row row(Row raw) {
    if (isUtf8()) {
      return raw;
    }
    List<byte @Nullable []> values = new ArrayList<>();
    List<Integer> columns = new ArrayList<>();
    for (int i = 0; i < raw.size(); i++) {
      garbled = false;
      values.add(raw.isNull(i) ? null : toUtf8(raw.bytes(), raw.start(i), raw.end(i)));
      if (garbled) {
        columns.add(i);
      }
    }
    return raw.withValues(values, columns, null);
  }

  private byte[] toUtf8(byte[] bytes, int from, int to) {
    if (encoding.equals("SQL_ASCII")) {
      // Postgres gives such bytes no meaning, and hands those that are valid UTF-8 on as they are.
      byte[] valid = new String(bytes, from, to - from, UTF_8).getBytes(UTF_8);
      garbled = !Arrays.equals(valid, 0, valid.length, bytes, from, to);
      return valid;
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream(to - from);
    int at = from;
    while (at < to) {
      if (bytes[at] >= 0) {
        out.write(bytes[at++]);
        continue;
      }
      byte[] character = Arrays.copyOfRange(bytes, at, Math.min(to, at + width(bytes[at] & 0xff)));
      Optional<byte[]> utf8 =
          characters.computeIfAbsent(ByteBuffer.wrap(character), key -> convert.apply(character));
      garbled |= utf8.isEmpty();
      out.writeBytes(utf8.orElse(REPLACEMENT));
      at += character.length;
    }
    return out.toByteArray();
  }

  /**
   * Of the encodings that a server can have and that convert to UTF-8, only EUC has wide
   * characters.
   */
  private int width(int first) {
    if (!encoding.startsWith("EUC_")) {
      return 1;
    }
    return first == 0x8f ? 3 : first == 0x8e && encoding.equals("EUC_TW") ? 4 : 2;
  }
}
