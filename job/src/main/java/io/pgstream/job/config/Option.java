package io.pgstream.job.config;

import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.jspecify.annotations.Nullable;

/**
 * An option of the config file, of a SQL table and of the Java API. Its value is declared as text,
 * so that an error is pgstream's own and quotes no secret.
 *
 * @param parser throws IllegalArgumentException with the rest of a sentence that the key begins
 */
@Internal
public record Option<T>(ConfigOption<String> declared, Function<String, T> parser) {
  static <T> Option<T> of(
      String key, @Nullable String fallback, Function<String, T> parser, String description) {
    var typed = ConfigOptions.key(key).stringType();
    return new Option<>(
        (fallback == null ? typed.noDefaultValue() : typed.defaultValue(fallback))
            .withDescription(description),
        parser);
  }

  public String key() {
    return declared.key();
  }
}
