package io.pgstream.job.config.plugin;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigData;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.provider.ConfigProvider;

/**
 * Fits users' settings to the jar's own Kafka client.
 *
 * <p>Flink's connector makes clients from those settings by itself, on other machines. Kafka makes
 * a client's config providers first, on the same thread, so this class is listed as one. It
 * provides no values, and only prepares that thread.
 */
@Internal
public final class KafkaPlugins implements ConfigProvider {
  private static final String JAAS = "sasl.jaas.config";
  private static final Set<String> CLASS_LISTS = Set.of("interceptor.classes", "metric.reporters");
  private static final Pattern CLASS_NAME = Pattern.compile("[\\w.][\\w.$]*");

  /**
   * Only what is surely the module's name, since an error quotes it and the rest has a password.
   */
  private static final Pattern LOGIN_MODULE =
      Pattern.compile("\\s*([\\w$.]+)\\s+(?i:required|requisite|sufficient|optional)\\b");

  /** The settings, with each class under the name that the client can load. */
  public static Properties resolved(Map<String, String> given) {
    Properties all = new Properties();
    given.forEach((key, value) -> all.put(key, resolved(key, value)));
    if (Relocation.isInEffect()
        && (given.containsKey("sasl.mechanism")
            || all.values().stream()
                .anyMatch(value -> value.toString().contains(CopyLoader.PREFIX)))) {
      all.merge("config.providers", "pgstream", (theirs, ours) -> theirs + "," + ours);
      all.put("config.providers.pgstream.class", KafkaPlugins.class.getName());
    }
    return all;
  }

  private static String resolved(String key, String value) {
    String setting = "kafka.properties." + key;
    ConfigDef.ConfigKey definition = ProducerConfig.configDef().configKeys().get(key);
    Matcher module = LOGIN_MODULE.matcher(value);
    if (key.equals(JAAS) && module.lookingAt()) {
      return Plugins.resolve(setting, module.group(1))
          + Relocation.applyWithin(value.substring(module.end(1)));
    } else if (CLASS_LISTS.contains(key)
        || (definition != null && definition.type == ConfigDef.Type.CLASS)) {
      return Stream.of(value.split(","))
          .map(String::strip)
          .map(name -> CLASS_NAME.matcher(name).matches() ? Plugins.resolve(setting, name) : name)
          .collect(joining(","));
    } else if (key.matches("config\\.providers\\.[^.]+\\.class")) {
      return Relocation.apply(value.strip());
    }
    return Relocation.applyWithin(value);
  }

  @Override
  public void configure(Map<String, ?> settings) {
    Plugins.extendThread();
    SaslMechanisms.register();
  }

  @Override
  public ConfigData get(String path) {
    return new ConfigData(Map.of());
  }

  @Override
  public ConfigData get(String path, Set<String> keys) {
    return get(path);
  }

  @Override
  public void close() {}
}
