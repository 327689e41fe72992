package io.pgstream.job.config;

import io.pgstream.job.PgstreamException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.flink.annotation.Internal;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * Reads a file that a person saved: UTF-8, or UTF-16 or UTF-32 with a byte order mark, and any line
 * ends.
 */
@Internal
public final class TextFile {
  private static final int MAX_BYTES = 1 << 20;

  private TextFile() {}

  public static String read(Path file) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (NoSuchFileException e) {
      throw new PgstreamException(file + ": there is no such file. Check the path.", e);
    } catch (IOException e) {
      throw new PgstreamException(
          file + ": cannot read it. Check that it is a file that this user may read.", e);
    }
    if (bytes.length > MAX_BYTES) {
      throw new PgstreamException(file + ": it is over the limit of 1 MB. Check the path.");
    }
    try (Reader decoded = new YamlUnicodeReader(new ByteArrayInputStream(bytes))) {
      StringWriter all = new StringWriter();
      decoded.transferTo(all);
      String text = all.toString();
      if (text.indexOf(0) >= 0) {
        throw new CharacterCodingException();
      }
      return text.replaceFirst("^\uFEFF+", "").replaceAll("\r+\n|\r", "\n");
    } catch (IOException e) {
      throw new PgstreamException(file + ": it is not UTF-8 text. Save it as UTF-8.", e);
    }
  }
}
