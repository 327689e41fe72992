package io.pgstream.job.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.PgstreamException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
  private static final String FILE =
      """
      stream:
        id: 1
      postgres:
        url: postgresql://127.0.0.1:5432/shop
        username: app
        password: 007
      kafka:
        brokers: 127.0.0.1:9092
        topic: events
      """;

  @TempDir Path folder;

  private Config load(byte[] bytes) throws IOException {
    return Config.load(
        Files.write(folder.resolve("c.yaml"), bytes), Map.of("SECRET", "a: \"b\" #${c}"));
  }

  private Config load(String text) throws IOException {
    return load(text.getBytes(UTF_8));
  }

  @Test
  void defaults() throws IOException {
    Config config = load(FILE);

    assertThat(config.kafka().deadLetterTopic()).isEqualTo("events.dead-letters");
    assertThat(config.kafka().exactlyOnce()).isTrue();
    assertThat(config.postgres().properties()).isEqualTo(Map.of("user", "app", "password", "007"));
  }

  @Test
  void aTableTakesTheFilesCredentialsOnlyToTheFilesServers() throws IOException {
    Config file = load(FILE + "  properties: {client.id: secret}");
    Settings same =
        Settings.checked(
                "t",
                "",
                Map.of(
                    "postgres.url",
                    "postgres://127.0.0.1:5432/shop?sslmode=require",
                    "kafka.topic",
                    "other"),
                List.of())
            .over(file);
    assertThat(PostgresConfig.of(same)).isEqualTo(file.postgres().with("sslmode", "require"));
    assertThat(KafkaConfig.of(same, same.topic()))
        .extracting(KafkaConfig::topic, KafkaConfig::deadLetterTopic, KafkaConfig::properties)
        .containsExactly("other", "events.dead-letters", Map.of("client.id", "secret"));
    Settings other =
        Settings.checked(
                "t",
                "",
                Map.of(
                    "postgres.url", "postgres://me@elsewhere/shop", "kafka.brokers", "elsewhere:1"),
                List.of())
            .over(file);
    assertThat(PostgresConfig.of(other).properties()).isEqualTo(Map.of("user", "me"));
    assertThat(KafkaConfig.of(other, other.topic()).properties()).isEmpty();
  }

  @Test
  void theExampleLoads() {
    assertThat(Config.load(Path.of("../conf/pgstream.yaml"), Map.of()).streamId()).isOne();
  }

  @Test
  void filesAsPeopleSaveThem() throws IOException {
    Config plain = load(FILE);
    assertThat(load("\uFEFF" + FILE.replace("\n", "\r\n\r\n"))).isEqualTo(plain);
    assertThat(load(("\uFEFF" + FILE).getBytes(StandardCharsets.UTF_16LE))).isEqualTo(plain);
    assertThat(load(("\uFEFF" + FILE).getBytes(StandardCharsets.UTF_16BE))).isEqualTo(plain);
    assertThatThrownBy(
            () -> load((FILE + "# caf\u00e9 au lait").getBytes(StandardCharsets.ISO_8859_1)))
        .hasMessageContaining("Save it as UTF-8");
    assertThat(
            load(
                "---\n"
                    + FILE.replace("id: 1", "id: \"1\"  # mine")
                    + "  delivery: Exactly-Once\nflink:\ndebezium: {}"))
        .usingRecursiveComparison()
        .ignoringFields("options")
        .isEqualTo(plain);
  }

  @Test
  void aVariableStaysText() throws IOException {
    assertThat(load(FILE.replace("007", "${SECRET}$${X}${UNSET:-!}")).postgres().properties())
        .containsEntry("password", "a: \"b\" #${c}${X}!");
  }

  @Test
  void secretsInAUrlStayOutOfItsAddress() {
    PostgresConfig config =
        PostgresConfig.parse(
            "postgres://me:p%40ss+w@[::1]:5433,b/db?sslmode=require&connect_timeout=3");
    assertThat(config).hasToString("[::1]:5433,b/db");
    assertThat(config.properties())
        .isEqualTo(
            Map.of(
                "user", "me", "password", "p@ss+w", "sslmode", "require", "connectTimeout", "3"));
    assertThat(PostgresConfig.parse("jdbc:postgresql://h/db?password=x")).hasToString("h/db");
  }

  @Test
  void anAddressKeepsItsSpellingAndOtherPartsAreDecoded() {
    PostgresConfig config = PostgresConfig.parse("postgres://h/x+y%20z?application%5Fname=a+b%20c");
    assertThat(config.address()).isEqualTo("h/x+y%20z");
    assertThat(config.driverProperties()).isEqualTo(Map.of("ApplicationName", "a+b c"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a/db                                       |
          a,b/db                                     | primary
          a,b/db?target_session_attrs=any            | primary
          a/db?target_session_attrs=read-write       | primary
          a,b/db?target_session_attrs=prefer-standby | preferSecondary
          a,b/db?targetServerType=any                | any
          """)
  void theKindOfServerToFind(String address, String kind) {
    assertThat(
            PostgresConfig.parse("postgres://" + address)
                .driverProperties()
                .get("targetServerType"))
        .isEqualTo(kind);
  }

  @Test
  void nestedAndDottedKeysAreTheSame() throws IOException {
    assertThat(load(FILE + "flink:\n  parallelism:\n    default: 2").flink())
        .isEqualTo(Map.of("parallelism.default", "2"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          username: app  | usrname: app                     | c.yaml:5: unknown key "postgres.usrname". Did you mean "postgres.username"?
          kafka:         | Kafka:                           | Did you mean "kafka"?
          topic: events  | delivery: exactly-once           | kafka.topic is missing
          topic: events  | topic: my events                 | c.yaml:9: kafka.topic must be
          id: 1          | id: one                          | stream.id must be a whole number
          id: 1          | id:1                             | with a space after the colon
          id: 1          | id: 1~  id: 2                    | stream.id is given twice
          '  id: 1'      | '\tid: 1'                        | c.yaml:2: YAML does not allow a tab
          007            | ${NOPE}                          | the environment variable NOPE
          007            | *007                             | c.yaml:6: this is not valid YAML
          :9092          | ''                               | kafka.brokers must be host:port
          /shop          | ''                               | postgres.url must look like
          /shop          | /sh%00p                          | postgres.url must look like
          /shop          | /shop?target_session_attrs=main  | a target_session_attrs that libpq does not know
          topic: events  | topic: e~  delivery: maybe       | exactly-once or at-least-once
          topic: events  | topic: e~  properties: {acks: 1} | is set by pgstream
          topic: events  | topic: e~  properties: {linger.ms: x} | refused by Kafka
          topic: events  | topic: e~flink: {parallelism.defualt: 1} | Did you mean "flink.parallelism.default"?
          topic: events  | topic: e~flink: {execution.checkpointing.interval: soon} | Flink cannot read
          topic: events  | topic: e~flink: {execution.checkpointing.unaligned.enabled: true} | must be false
          """)
  void aMistakeIsNamedWithoutThePassword(String right, String wrong, String message) {
    assertThatThrownBy(() -> load(FILE.replace(right, wrong.replace('~', '\n'))))
        .isInstanceOf(PgstreamException.class)
        .hasMessageContaining(message)
        .extracting(failure -> failure.getMessage().replace(folder.toString(), ""))
        .asString()
        .doesNotContain("007");
  }
}
