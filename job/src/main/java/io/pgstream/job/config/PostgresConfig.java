package io.pgstream.job.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.Serializable;
import java.net.URL;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to reach Postgres.
 *
 * @param address {@code host:port/database}, which is safe to print
 * @param properties for the driver; the password is among them
 */
public record PostgresConfig(String address, Map<String, String> properties)
    implements Serializable {
  private static final String HOST = "(?:[\\w.-]+|\\[[0-9a-fA-F:.]+])(?::[1-9]\\d{0,4})?";
  private static final Pattern URL =
      Pattern.compile(
          "(?i:jdbc:)?(?i:postgres(?:ql)?)://(?:(?<user>[^:@/?]*)(?::(?<password>[^/?]*))?@)?"
              + "(?<address>"
              + HOST
              + "(?:,"
              + HOST
              + ")*/[^/?]+)(?:\\?(?<query>.*))?");
  private static final Map<String, String> LIBPQ_NAMES =
      Map.of(
          "connect_timeout",
          "connectTimeout",
          "application_name",
          "ApplicationName",
          "channel_binding",
          "channelBinding");

  static PostgresConfig of(Section section) {
    section.allow("url", "username", "password");
    PostgresConfig config = section.required("url", PostgresConfig::parse);
    Function<String, String> asIs = Function.identity();
    return config
        .with(
            "user",
            config.properties.containsKey("user")
                ? section.optional("username", asIs).orElse(null)
                : section.required("username", asIs))
        .with("password", section.optional("password", asIs).orElse(null));
  }

  /** Takes libpq's URLs and JDBC's. */
  public static PostgresConfig parse(String url) {
    Matcher parts = URL.matcher(url.strip());
    if (!parts.matches() || url.matches(".*%(?!\\p{XDigit}{2}).*")) {
      throw new IllegalArgumentException(
          "must look like postgresql://host:5432/database, with special characters percent-encoded");
    }
    PostgresConfig config =
        new PostgresConfig(parts.group("address"), Map.of())
            .with("user", decode(parts.group("user")))
            .with("password", decode(parts.group("password")));
    for (String parameter : requireNonNullElse(parts.group("query"), "").split("&", -1)) {
      String[] pair = parameter.split("=", 2);
      if (!pair[0].isEmpty()) {
        config =
            config.with(
                LIBPQ_NAMES.getOrDefault(pair[0], pair[0]),
                pair.length == 2 ? decode(pair[1]) : "");
      }
    }
    return config;
  }

  private static @Nullable String decode(@Nullable String text) {
    return text == null ? null : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }

  /** A null value changes nothing. */
  public PostgresConfig with(String property, @Nullable String value) {
    Map<String, String> all = new HashMap<>(properties);
    if (value != null) {
      all.put(property, value);
    }
    return new PostgresConfig(address, Map.copyOf(all));
  }

  /** What the driver is given as its URL. */
  public String driverUrl() {
    return "jdbc:postgresql://" + address;
  }

  /** What the driver is given beside its URL. */
  public Map<String, String> driverProperties() {
    Map<String, String> all = new HashMap<>(properties);
    all.computeIfPresent("sslfactory", (key, name) -> Relocation.apply(name));
    return all;
  }

  public String user() {
    return properties.getOrDefault("user", "");
  }

  @Override
  public String toString() {
    return address;
  }
}
