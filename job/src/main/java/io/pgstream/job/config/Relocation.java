package io.pgstream.job.config;

import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;

/**
 * The jar has Kafka's and the driver's classes under names of its own, so that they cannot clash
 * with a cluster's. Users' settings may still give the usual names.
 */
public final class Relocation {
  // Assembled, because the build would rename these too.
  private static final String KAFKA = String.join(".", "org", "apache", "kafka", "common");
  private static final String DRIVER = String.join(".", "org", "postgresql");

  private Relocation() {}

  public static String apply(String setting) {
    String prefix = KafkaException.class.getPackageName().replace(KAFKA, "");
    return setting.replaceAll(
        "(?<![\\w.])(?="
            + Pattern.quote(KAFKA + ".security.")
            + "|"
            + Pattern.quote(DRIVER + ".ssl.")
            + ")",
        prefix);
  }
}
