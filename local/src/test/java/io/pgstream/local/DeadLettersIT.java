package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Outcome;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.udfs.json.Json;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Events that cannot be delivered. */
class DeadLettersIT {
  @AutoClose final TestStream stream = TestStream.installed().withTable();

  private void publish(String payload, String metadata) {
    stream.texts(
        "insert into pgstream.events (payload, metadata, stream_id) values (?::jsonb, ?::jsonb, $stream) returning id",
        payload,
        stream.expand(metadata));
  }

  @Test
  void whatCannotBeDeliveredIsADeadLetterAndTheStreamGoesOn() throws Exception {
    createTopic("small", 2000);
    publish("\"" + "ö".repeat(1500) + "\"", "{\"topic\": \"$topic.small\"}");
    publish("2", "{\"topic\": \"no spaces\"}");
    publish("3", "{\"topic\": \"__consumer_offsets\"}");
    publish("4", "{\"headers\": []}");
    publish("[".repeat(5000) + "]".repeat(5000), "{}");
    List<Received> events =
        stream.sql("insert into t values (1, repeat('x', 8 << 20))").start().events();
    assertThat(events)
        .filteredOn(event -> event.topic().equals(stream.topic))
        .extracting(event -> event.value().length())
        .containsExactly(10_000);
    List<Received> letters =
        events.stream().filter(event -> event.topic().endsWith(".dead-letters")).toList();
    assertThat(letters)
        .extracting(letter -> letter.get("reason").replaceAll("is \\d+ bytes", "is N bytes"))
        .containsExactly(
            "it is N bytes, and its topic takes at most 2000",
            "its topic's name is illegal, or is kept for Kafka's own use",
            "its topic's name is illegal, or is kept for Kafka's own use",
            "metadata.headers is not a JSON object",
            "it is N bytes, and its topic takes at most 1048588");
    assertThat(letters.get(4).get("key") + letters.get(4).get("payload_start").substring(0, 14))
        .isEqualTo("{\"id\":1}{\"tg_name\":\"t\"");
    assertThat(
            Json.parse(stream.command("status", "--json").succeeded().out())
                .get("dead_letters")
                .text())
        .isEqualTo("5");
    stream.command("status", "--check").failedWithOneLine("Open dead letters: 5");
    stream.command("dead-letters", "--discard").succeeded();
    stream.command("status", "--check").succeeded();
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, letters.get(0).topic());
    assertThat(
            Servers.ADMIN
                .describeConfigs(List.of(topic))
                .all()
                .get()
                .get(topic)
                .get("retention.ms")
                .value())
        .isEqualTo("-1");
  }

  private void createTopic(String name, int limit) throws Exception {
    NewTopic topic =
        new NewTopic(stream.name + "." + name, 1, (short) 1)
            .configs(Map.of("max.message.bytes", "" + limit));
    Servers.ADMIN.createTopics(List.of(topic)).all().get();
  }

  @Test
  void aTopicThatKafkaWillNotCreateMakesADeadLetter() throws Exception {
    // To Kafka, these two names collide.
    createTopic("a.b", 2000);
    publish("1", "{\"topic\": \"$topic.a_b\"}");
    Received letter = stream.start().event();
    assertThat(letter.topic()).endsWith(".dead-letters");
    assertThat(letter.get("reason")).startsWith("Kafka will not create");
    assertThat(letter.get("payload")).isEqualTo("1");
  }

  @Test
  void anEventWithNoKeyForACompactedTopicIsADeadLetter() throws Exception {
    NewTopic topic =
        new NewTopic(stream.name + ".latest", 1, (short) 1)
            .configs(Map.of("cleanup.policy", "compact"));
    Servers.ADMIN.createTopics(List.of(topic)).all().get();
    publish("1", "{\"topic\": \"$topic.latest\"}");
    publish("2", "{\"topic\": \"$topic.latest\", \"key\": \"k\"}");
    assertThat(stream.start().events())
        .extracting(
            event -> event.topic().equals(topic.name()) ? event.value() : event.get("reason"))
        .containsExactlyInAnyOrder("it has no key, and its topic is compacted", "2");
  }

  @Test
  void eventsThatFitATopicSmallerThanABatchAllArrive() throws Exception {
    createTopic("small", 4000);
    stream.sql(
        """
        insert into pgstream.events (payload, metadata, stream_id)
        select jsonb_build_array(n, md5(n::text), md5((-n)::text)), '{"topic": "$topic.small"}', $stream
        from generate_series(1, 2000) n
        """);
    assertThat(stream.start().events())
        .hasSize(2000)
        .allMatch(event -> event.topic().endsWith(".small"));
  }

  @Test
  void valuesJustWithinTheLimitPassThroughAHeapOf512Megabytes() throws Exception {
    // JSON doubles each quote.
    stream.sql("insert into t values (1, repeat('\"', 14 << 20))");
    for (int i = 0; i < 4; i++) {
      stream.sql("update t set v = " + i + " || repeat('\"', 14 << 20)");
    }
    Program job = stream.spawn();
    assertThat(stream.events())
        .allMatch(letter -> letter.get("reason").contains("its topic takes at most"))
        .extracting(letter -> letter.get("key"))
        .hasSize(5)
        .containsOnly("{\"id\":1}");
    assertThat(job.err()).doesNotContain("failed");
  }

  @Test
  void anOptionStopsTheJobInsteadAndNothingIsLost() {
    stream
        .subscribe("t", "key", "risky", "when_clause", "new.v::int > 0")
        .sql("insert into t values (1, 'secret')");
    Outcome stopped = stream.set("kafka", "undeliverable", "Stop").command("run");
    stopped.failedWithOneLine(
        "of \"risky\" cannot be delivered (when_clause)", "kafka.undeliverable");
    assertThat(stopped.err()).doesNotContain("secret");
    assertThat(stream.set("kafka", "undeliverable", "dead-letter").start().events())
        .extracting(Received::topic)
        .containsExactlyInAnyOrder(stream.topic, stream.topic + ".dead-letters");
  }
}
