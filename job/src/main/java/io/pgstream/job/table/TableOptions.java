package io.pgstream.job.table;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.config.Option;
import io.pgstream.job.config.Options;
import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.config.Settings;
import io.pgstream.job.error.PgstreamException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * A table's or a catalog's options. They have the config file's names, and default to its values.
 */
final class TableOptions {
  private final String owner;
  private final Map<String, String> given;
  private final Settings settings;
  private final Optional<Config> file;

  /**
   * @param own the options that only this connector has
   */
  TableOptions(
      String owner,
      Map<String, String> given,
      List<ConfigOption<String>> own,
      ClassLoader classes) {
    this.owner = owner;
    this.given = given;
    Map<String, String> options = new HashMap<>(given);
    options.remove(FactoryUtil.CONNECTOR.key());
    Settings checked =
        Settings.checked(
            owner, "Add it to WITH.", options, own.stream().map(ConfigOption::key).toList());
    file = ConfigCarrier.configOf(classes);
    settings = file.map(checked::over).orElse(checked);
  }

  /** For Flink's help. They are checked here, where the config file can supply them. */
  static Set<ConfigOption<?>> declared(List<ConfigOption<String>> own) {
    return Stream.concat(Options.all().stream().map(Option::declared), own.stream())
        .collect(Collectors.toSet());
  }

  PgstreamException error(String problem) {
    return new PgstreamException(owner + ": " + problem);
  }

  Optional<String> find(ConfigOption<String> own) {
    return Optional.ofNullable(given.get(own.key()));
  }

  String get(ConfigOption<String> own) {
    return find(own).orElseThrow(() -> settings.missing().apply(own.key()));
  }

  /** The option's value in lower case. The first choice is its default. */
  String choice(ConfigOption<String> own, String... choices) {
    String chosen = find(own).orElse(choices[0]).strip().toLowerCase(Locale.ROOT);
    if (!List.of(choices).contains(chosen)) {
      throw error("'" + own.key() + "' must be one of: " + String.join(", ", choices) + ".");
    }
    return chosen;
  }

  Settings settings() {
    return settings;
  }

  /** The config file of {@code run --sql}. */
  Optional<Config> file() {
    return file;
  }

  long streamId() {
    return settings.get(Options.STREAM_ID);
  }

  PostgresConfig postgres() {
    return PostgresConfig.of(settings);
  }

  KafkaConfig kafka() {
    return KafkaConfig.of(settings, settings.topic());
  }

  /** Tells this pipeline from others on the same broker, as far as its options can. */
  String pipeline() {
    return settings.find(Options.URL).map(PostgresConfig::address).orElse("")
        + "/"
        + settings.find(Options.STREAM_ID).orElse(-1L);
  }
}
