package io.pgstream.job.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.pgoutput.Message;
import io.pgstream.job.postgres.pgoutput.Pgoutput;
import io.pgstream.job.postgres.pgoutput.PgoutputAbridger;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.RowLimit;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.core.VisibleBufferedInputStream;

/** Pgoutput's messages, through a socket that cuts them anywhere and often times out. */
class AbridgedInputTest {
  private static final int LIMIT = 6000;
  private static final String UNCHANGED = "unchanged";

  private final Random random = new Random(1);
  private int keepAlives;

  private static byte[] join(Object... parts) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (Object part : parts) {
      out.writeBytes(
          part instanceof Integer number
              ? ByteBuffer.allocate(4).putInt(number).array()
              : part instanceof String text ? text.getBytes(UTF_8) : (byte[]) part);
    }
    return out.toByteArray();
  }

  private static byte[] row(String... values) {
    byte[] row = {0, (byte) values.length};
    for (String value : values) {
      row =
          value == null
              ? join(row, "n")
              : value.equals(UNCHANGED) ? join(row, "u") : join(row, "t", value.length(), value);
    }
    return row;
  }

  private static byte[] logical(String prefix, int length) {
    return join("M\1", 0, 9, prefix, "\0", length, "c".repeat(length));
  }

  private InputStream socket(byte[] sent) {
    return new FilterInputStream(new ByteArrayInputStream(sent)) {
      @Override
      public int read(byte[] bytes, int from, int length) throws IOException {
        if (random.nextInt(4) == 0) {
          throw new SocketTimeoutException();
        }
        return in.read(bytes, from, Math.min(length, 1 + random.nextInt(1 << random.nextInt(14))));
      }
    };
  }

  /** Reads as the driver does. Each message has the transport's header before it. */
  private List<Message> receive(int limit, String first, int header, List<byte[]> messages)
      throws IOException {
    ByteArrayOutputStream sent = new ByteArrayOutputStream();
    for (byte[] message : messages) {
      sent.writeBytes(join("d", 4 + header + message.length, first, new byte[header - 1], message));
    }
    InputStream abridged =
        new AbridgedInput(
            new byte[0],
            socket(sent.toByteArray()),
            new PgoutputAbridger(limit),
            () -> keepAlives++);
    VisibleBufferedInputStream driver = new VisibleBufferedInputStream(abridged, 8192);
    List<Message> received = new ArrayList<>();
    while (driver.read() == 'd') {
      byte[] body = new byte[driver.readInt4() - 4];
      for (int at = 0; at < body.length; ) {
        at += driver.read(body, at, body.length - at);
      }
      received.add(Pgoutput.parse(ByteBuffer.wrap(body).position(header), 0));
    }
    return received;
  }

  private static String describe(Message message) {
    if (message instanceof Message.Write write) {
      return lengths(write.oldRow()) + " " + lengths(write.newRow());
    } else if (message instanceof Message.Logical logical) {
      return logical.prefix().length()
          + " "
          + (logical.content() == null ? "omitted" : logical.content().length);
    }
    return message.getClass().getSimpleName();
  }

  private static String lengths(Row row) {
    return row == null
        ? "-"
        : IntStream.range(0, row.size())
            .mapToObj(
                i -> row.isOmitted(i) ? "omitted" : row.isNull(i) ? null : row.text(i).length())
            .toList()
            .toString();
  }

  @ParameterizedTest
  @CsvSource({"w, 25", "P, 37", "'', 18"})
  void theLargestValuesAreOmittedAndNoMessageIsLost(String first, int header) throws IOException {
    String huge = "x".repeat(20_000);
    List<byte[]> messages =
        List.of(
            join("I", 7, "N", row("1", null, "")),
            join("I", 7, "N", row("x".repeat(LIMIT - 1), "1")),
            join("I", 7, "N", row("x".repeat(2500), "x".repeat(3000), "x".repeat(2000), "1")),
            join("I", 7, "N", row("\1".repeat(1001), "1")),
            join("U", 7, "O", row(huge, "1"), "N", row(UNCHANGED, "22")),
            join("U", 7, "N", row(huge, UNCHANGED)),
            join("D", 7, "O", row(huge, null, "1")),
            join("T", 2000, "\0", new byte[8000]),
            logical("a", 5000),
            logical("a", 20_000),
            logical(huge, 1),
            logical("pgstream", 20_000));
    for (int round = 0; round < 100; round++) {
      assertThat(receive(LIMIT, first.isEmpty() ? "\0" : first, header, messages))
          .extracting(AbridgedInputTest::describe)
          .containsExactly(
              "- [1, null, 0]",
              "- [5999, 1]",
              "- [2500, omitted, 2000, 1]",
              "- [omitted, 1]",
              "[omitted, 1] [omitted, 2]",
              "- [omitted, null]",
              "[omitted, null, 1] -",
              "Truncate",
              "1 5000",
              "1 omitted",
              "1024 omitted",
              "Ignored");
    }
  }

  @Test
  void theLargestDefinitionPassesWholeAndTheServerHearsOfUsMeanwhile() throws IOException {
    byte[] definition = row("1", "x".repeat(8 << 20));
    assertThat(
            receive(
                RowLimit.BYTES, "w", 25, List.of(join("U", 7, "O", definition, "N", definition))))
        .extracting(AbridgedInputTest::describe)
        .containsExactly("[1, 8388608] [1, 8388608]");
    assertThat(receive(LIMIT, "w", 25, List.of(logical("a", 8 << 20)))).hasSize(1);
    assertThat(keepAlives).isGreaterThanOrEqualTo(7);
  }
}
