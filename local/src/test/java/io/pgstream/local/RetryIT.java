package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Listing dead letters, and sending them again. */
class RetryIT {
  @AutoClose
  final TestStream stream =
      TestStream.installed().sql("create table t (id int primary key, v int, card text)");

  private Json letters(int exitCode, String... options) {
    return stream
        .command(
            Stream.concat(Stream.of("dead-letters", "--json"), Stream.of(options))
                .toArray(String[]::new))
        .json(exitCode);
  }

  private static boolean isLetter(Received record) {
    return record.topic().endsWith(".dead-letters");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void aLetterGoesThroughTheMendedSubscriptionOnceAndOverwritesNothingInSilence(String capture) {
    stream
        .subscribe(
            "t",
            "capture",
            capture,
            "when_clause",
            "10 / new.v > 0",
            "column_masks",
            "{\"card\": {\"hash\": \"salt\"}}")
        .start()
        .sql(
            "insert into t values (1, 1, 'a'), (2, 0, 'b'), (3, 0, 'c'); update t set v = 0 where id = 1")
        .sql("update t set v = 5 where id = 2");
    Map<String, Received> byKey =
        stream.events().stream()
            .filter(RetryIT::isLetter)
            .collect(Collectors.toMap(letter -> letter.get("key"), letter -> letter));
    assertThat(stream.command("dead-letters").succeeded().out())
        .contains("3  when_clause: division by zero", byKey.get("{\"id\":1}").id());
    stream.sql(
        "update pgstream.subscriptions set when_clause = 'new.id < 3', payload_extensions = '[{\"json_path\": \"was\", \"expression\": \"old.v\"}]'");

    assertThat(letters(1, "--retry").get("remarks").items())
        .extracting(remark -> remark.get("key").text() + remark.get("result").text())
        .containsExactlyInAnyOrder("{\"id\":2}overtaken", "{\"id\":3}unwanted");
    Received sent = stream.event();
    Received letter = byKey.get("{\"id\":1}");
    assertThat(
            List.of(
                sent.id(),
                sent.key(),
                sent.get("new"),
                sent.get("old"),
                sent.get("timestamp"),
                sent.get("was")))
        .containsExactly(
            letter.id(),
            letter.get("key"),
            letter.get("payload.new"),
            letter.get("payload.old"),
            letter.get("payload.timestamp"),
            "1");
    assertThat(stream.command("status", "--json").json(0).get("dead_letters").text())
        .isEqualTo("1");
    assertThat(stream.command("dead-letters", "--retry", "--force").succeeded().out())
        .contains("sent after a newer event", "Sent again: 1.");
    assertThat(stream.event().id()).isEqualTo(byKey.get("{\"id\":2}").id());
  }

  @ParameterizedTest
  @CsvSource({
    "wal, when_clause, 1 / new.v > 0",
    "trigger, when_clause, 1 / new.v > 0",
    "wal, payload_extensions, '[{\"json_path\": \"x\", \"expression\": \"1 / new.v\"}]'",
    "trigger, payload_extensions, '[{\"json_path\": \"x\", \"expression\": \"1 / new.v\"}]'"
  })
  void aRowThatFailsAsItChangesItsKeyOrItsTopicLeavesTheOldOne(
      String capture, String field, String expression) {
    stream
        .subscribe(
            "t",
            "format",
            "row",
            "capture",
            capture,
            field,
            expression,
            "metadata_extensions",
            "[{\"json_path\": \"topic\", \"expression\": \"'$topic.' || new.card\"}]")
        .start()
        .sql("insert into t values (1, 1, 'a'), (2, 1, 'a')")
        .sql(
            "update t set v = 0, id = 3 where id = 1; update t set v = 0, card = 'b' where id = 2");
    List<Received> events = new ArrayList<>(stream.events());
    stream.sql("update pgstream.subscriptions set when_clause = null, payload_extensions = '[]'");
    assertThat(letters(0, "--retry").get("sent").text()).isEqualTo("2");
    events.addAll(stream.events());
    Map<String, String> folded = new HashMap<>();
    events.stream()
        .filter(event -> !isLetter(event))
        .forEach(
            event -> folded.compute(event.topic() + event.key(), (place, former) -> event.value()));
    assertThat(folded.keySet())
        .containsExactlyInAnyOrderElementsOf(
            stream.texts("select format('$topic.%s{\"id\":%s}', card, id) from t"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void anInsertedRowIsSentToThoseWhoHearOfNoDeleteAlsoIfItHasGone(String capture) {
    stream
        .subscribe(
            "t",
            "format",
            "row",
            "operation",
            "INSERT",
            "capture",
            capture,
            "when_clause",
            "1 / new.v > 0",
            "column_masks",
            "{\"card\": {\"stars\": 3}}")
        .start()
        .sql("insert into t values (1, 0, 'a'); delete from t")
        .events();
    stream.sql("update pgstream.subscriptions set when_clause = null");
    assertThat(letters(0, "--retry").get("sent").text()).isEqualTo("1");
    assertThat(stream.event().json())
        .isEqualTo(Json.parse("{\"id\": 1, \"v\": 0, \"card\": \"***\"}"));
  }

  @Test
  void aRowThatATriggerCannotConvertKeepsItsPlace() {
    stream
        .sql("alter table t add j json")
        .subscribe(
            "t",
            "format",
            "row",
            "capture",
            "trigger",
            "metadata_extensions",
            "[{\"json_path\": \"topic\", \"expression\": \"'$topic.' || new.card\"}]")
        .start()
        .sql("insert into t values (1, 1, 'a')")
        .sql("update t set j = concat('\"', chr(92), 'u0000\"')::json");
    assertThat(stream.events())
        .extracting(
            event ->
                isLetter(event)
                    ? event.get("code") + " in " + event.get("topic")
                    : event.value() == null ? "tombstone" : "row")
        .containsExactlyInAnyOrder("row", "invalid_value in " + stream.name + ".a");
    assertThatThrownBy(
            () ->
                stream.sql(
                    "update pgstream.subscriptions set metadata = '{\"pgstream-change\": 1}'"))
        .hasMessageContaining("is pgstream's own");
  }

  private String createSmallTopic() throws Exception {
    String topic = stream.name + ".small";
    Servers.ADMIN
        .createTopics(
            List.of(new NewTopic(topic, 1, (short) 1).configs(Map.of("max.message.bytes", "2000"))))
        .all()
        .get();
    return topic;
  }

  @Test
  void aLetterThatFailsAgainIsNotMissedBehindAnOpenTransaction() throws Exception {
    createSmallTopic();
    stream
        .subscribe("t", "metadata", "{\"topic\": \"$topic.small\"}")
        .start()
        .sql("insert into t values (1, 1, repeat('x', 3000))");
    String letters = stream.event().topic();
    try (KafkaProducer<String, String> other =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", Servers.KAFKA.brokers(), "transactional.id", stream.name),
            new StringSerializer(),
            new StringSerializer())) {
      other.initTransactions();
      other.beginTransaction();
      other.send(new ProducerRecord<>(letters, "open")).get();
      assertThat(stream.command("dead-letters", "--retry", "--timeout", "5s").exitCode())
          .isEqualTo(1);
      other.abortTransaction();
    }
    Wait.until("the letter", () -> letters(0).get("open").text().equals("1"));
  }

  @Test
  void eachKindOfLetterIsSentOnceItsTopicTakesIt() throws Exception {
    String topic = createSmallTopic();
    for (String format : List.of("row", "debezium")) {
      stream.subscribe(
          "t", "key", format, "format", format, "metadata", "{\"topic\": \"$topic.small\"}");
    }
    stream
        .start()
        .sql("insert into t values (1, 1, repeat('x', 3000))")
        .sql(
            "insert into pgstream.events (payload, stream_id, metadata) select to_jsonb(repeat('y', n)), $stream, '{\"topic\": \"$topic.small\"}' from unnest('{3000,1500000}'::int[]) n");
    List<String> ids =
        stream.events().stream().filter(RetryIT::isLetter).map(Received::id).toList();
    assertThat(ids).hasSize(4);
    assertThat(letters(0, "--subscription", "row").get("open").text()).isEqualTo("1");
    assertThat(letters(1, "--retry", "--id", ids.get(2)).get("open").text())
        .as("it fails again")
        .isEqualTo("1");
    assertThat(letters(0, "--discard", "--id", ids.get(2)).get("discarded").text()).isEqualTo("1");
    stream.events();
    Servers.ADMIN
        .incrementalAlterConfigs(
            Map.of(
                new ConfigResource(ConfigResource.Type.TOPIC, topic),
                List.of(
                    new AlterConfigOp(
                        new ConfigEntry("max.message.bytes", "2000000"),
                        AlterConfigOp.OpType.SET))))
        .all()
        .get();

    assertThat(letters(0, "--retry").get("sent").text()).isEqualTo("3");
    Map<String, Received> sent =
        stream.events().stream().collect(Collectors.toMap(Received::id, event -> event));
    assertThat(sent).containsOnlyKeys(ids.get(0), ids.get(1), ids.get(3));
    assertThat(
            sent.get(ids.get(0)).get("op")
                + sent.get(ids.get(1)).get("card").length()
                + " "
                + sent.get(ids.get(3)).value().length())
        .isEqualTo("c3000 1500002");
    assertThat(letters(0, "--retry").get("sent").text()).isEqualTo("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"truncate t", "update t set id = 2"})
  void aLetterThatWouldRemoveANewerRowStaysOpen(String statement) {
    stream
        .sql("insert into t values (1, 1)")
        .subscribe("t", "key", "truncates", "operation", "TRUNCATE")
        .subscribe("t")
        .sql(
            "update pgstream.subscriptions set when_clause = '1 / (length(tg_op) - length(tg_op)) > 0'")
        .start()
        .sql(statement)
        .sql("update pgstream.subscriptions set when_clause = null; insert into t values (1, 2)")
        .events();
    assertThat(letters(1, "--retry").get("remarks").items())
        .singleElement()
        .matches(remark -> remark.get("result").text().equals("overtaken"));
    assertThat(stream.events()).isEmpty();
  }

  @Test
  void aColumnThatARenameHasMadeSecretIsNotSentAsTheLetterHasIt() {
    stream
        .sql(
            """
      insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, when_clause, column_masks)
      values ('all', $stream, 'ALL', 'public[.].*', '1 / new.v > 0', '{"public[.]users[.]card": {"hash": "s"}}')
      """)
        .start()
        .sql("insert into t values (1, 0, 'hunter2')")
        .events();
    stream
        .sql("update pgstream.subscription_patterns set when_clause = null")
        .sql("alter table t rename to users");
    assertThat(letters(0, "--retry").get("sent").text()).isEqualTo("1");
    assertThat(stream.event().value()).doesNotContain("hunter2");
  }

  @Test
  void aRetrySendsNothingWithdrawnKeepsAHashedKeyAndBringsNoRowBack() {
    String illegal = "[{\"json_path\": \"topic\", \"expression\": \"'no spaces' || new.v\"}]";
    stream
        .sql(
            "create table h (email text primary key, v int); create table m (like t including all)")
        .subscribe("t", "payload_expression", "to_jsonb(new)", "metadata_extensions", illegal)
        .subscribe(
            "h", "when_clause", "1 / new.v > 0", "column_masks", "{\"email\": {\"hash\": \"s\"}}")
        .subscribe("m", "when_clause", "1 / new.v > 0")
        .start()
        .sql(
            "insert into t values (1, 0, 'hunter2'); insert into h values ('a', 0); insert into m values (1, 0)")
        .sql("update m set id = 2, v = 1");
    Received hashed =
        stream.events().stream()
            .filter(event -> isLetter(event) && event.get("subscription").equals("h"))
            .findAny()
            .orElseThrow();
    stream.sql(
        "update pgstream.subscriptions set when_clause = null, metadata_extensions = '[]'; update pgstream.subscriptions set payload_expression = 'new.id', exclude_columns = '{card}' where key = 't'");
    assertThat(letters(1, "--retry").get("remarks").items())
        .singleElement()
        .matches(remark -> remark.get("result").text().equals("overtaken"));
    assertThat(stream.events())
        .extracting(
            event ->
                event.key() + (event.json() instanceof Json.Obj ? event.get("new") : event.value()))
        .containsExactlyInAnyOrder("{\"id\":1}1", hashed.get("key") + hashed.get("payload.new"));
    stream
        .command("dead-letters", "--retry", "--id", "nope")
        .failedWithOneLine("No open dead letter");
  }
}
