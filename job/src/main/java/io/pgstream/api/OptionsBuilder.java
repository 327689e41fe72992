package io.pgstream.api;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.Settings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * Takes the options of the config file, by their full keys such as {@code postgres.url}.
 *
 * @param <B> the builder's own type
 */
@PublicEvolving
public abstract sealed class OptionsBuilder<B>
    permits PgstreamSource.Builder, PgstreamSink.Builder {
  private final Map<String, String> options = new HashMap<>();
  private @Nullable Path file;

  OptionsBuilder() {}

  abstract B self();

  /** Supplies the options that are not set here. Its {@code flink} section is not applied. */
  public B setConfigFile(Path configFile) {
    file = configFile;
    return self();
  }

  public B set(String key, String value) {
    options.put(key, requireNonNull(value, () -> "The value of " + key + " is null"));
    return self();
  }

  public B setAll(Map<String, String> values) {
    values.forEach(this::set);
    return self();
  }

  Settings settings(String owner) {
    Settings given = Settings.checked(owner, "Set it on the builder.", options, List.of());
    return file == null ? given : given.over(Config.load(file));
  }
}
