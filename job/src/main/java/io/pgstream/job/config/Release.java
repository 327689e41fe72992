package io.pgstream.job.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.apache.flink.annotation.Internal;

/** What the build wrote into the jar. */
@Internal
public final class Release {
  private Release() {}

  public static String version() {
    try (InputStream in =
        requireNonNull(Release.class.getResourceAsStream("/io/pgstream/version.txt"))) {
      return new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
