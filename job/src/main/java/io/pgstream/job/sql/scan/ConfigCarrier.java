package io.pgstream.job.sql.scan;

import io.pgstream.job.config.Config;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * Takes the config file of {@code run --sql} to the connectors, whose options default to it. Flink
 * hands a factory only a class loader and the table config, and shows the latter on a web page.
 */
@Internal
public final class ConfigCarrier extends ClassLoader {
  private final Config config;

  public ConfigCarrier(ClassLoader parent, Config config) {
    super(parent);
    this.config = config;
  }

  /** Empty where another program submits. */
  public static Optional<Config> configOf(ClassLoader classes) {
    return Stream.iterate(classes, Objects::nonNull, ClassLoader::getParent)
        .flatMap(
            loader ->
                loader instanceof ConfigCarrier carrier
                    ? Stream.of(carrier.config)
                    : Stream.empty())
        .findFirst();
  }
}
