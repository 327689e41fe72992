package io.pgstream.job.config.plugin;

import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;

/**
 * The jar has Kafka's and the driver's classes under names of its own, so that they cannot clash
 * with a cluster's. Users' settings and plugins may still give the usual names.
 */
final class Relocation {
  // Assembled, because the build would rename these too.
  private static final String KAFKA = String.join(".", "org", "apache", "kafka", "");
  private static final String DRIVER = String.join(".", "org", "postgresql", "");

  /** Empty where the classes run as they were compiled, as in the demo. */
  private static final String PREFIX =
      KafkaException.class.getPackageName().replace(KAFKA + "common", "");

  private static final Pattern SECURITY_CLASS =
      Pattern.compile("(?<![\\w.])(?=" + Pattern.quote(KAFKA + "common.security.") + ")");

  private Relocation() {}

  static boolean isInEffect() {
    return !PREFIX.isEmpty();
  }

  /** Whether the jar has this class of Kafka's or the driver's, which may go by either name. */
  static boolean covers(String name) {
    String own = apply(name);
    return (own.startsWith(PREFIX + KAFKA) || own.startsWith(PREFIX + DRIVER))
        && ClassPath.find(own) != null;
  }

  static String apply(String name) {
    return name.startsWith(KAFKA) || name.startsWith(DRIVER) ? PREFIX + name : name;
  }

  /** For a setting of an unknown kind, which may have Kafka's security classes anywhere in it. */
  static String applyWithin(String setting) {
    return SECURITY_CLASS.matcher(setting).replaceAll(PREFIX);
  }
}
