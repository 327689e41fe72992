package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Folded;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Which topics events may go to, and under what name. */
class TopicsIT {
  @AutoClose final TestStream stream = TestStream.installed();

  private TestStream publishTo(String... topics) {
    stream
        .database()
        .execute(
            stream.expand(
                "insert into pgstream.events (payload, stream_id, metadata) select '1', $stream, jsonb_build_object('topic', t) from unnest(?::text[]) t"),
            (Object) topics);
    return stream;
  }

  @Test
  void aReservedTopicGetsNothingByDefault() throws Exception {
    String[] reserved = {
      "_schemas",
      "connect-offsets",
      stream.name + ".other.dead-letters",
      stream.name + ".events_dead-letters"
    };
    assertThat(publishTo(reserved).start().events())
        .extracting(event -> event.get("topic"))
        .containsExactlyInAnyOrder(reserved);
    assertThat(Servers.ADMIN.listTopics().names().get()).doesNotContain(reserved);
  }

  @Test
  void allowedTopicsTakesThatRulesPlaceButForTheStreamsOwnDeadLetters() throws Exception {
    String letters = stream.topic + ".dead-letters";
    stream.set("kafka", "allowed-topics", stream.name + "\\.(open.*|.*dead-letters)").start();
    assertThat(
            publishTo(
                    stream.name + ".open-1",
                    stream.name + ".other.dead-letters",
                    stream.topic,
                    stream.name + ".closed",
                    letters)
                .events())
        .extracting(event -> event.topic().equals(letters) ? event.get("reason") : event.topic())
        .containsExactlyInAnyOrder(
            stream.name + ".open-1",
            stream.name + ".other.dead-letters",
            stream.topic,
            "its topic does not match kafka.allowed-topics",
            "its topic is the stream's dead-letter topic");
    assertThat(Servers.ADMIN.listTopics().names().get()).doesNotContain(stream.name + ".closed");
  }

  @Test
  void aPrefixGoesBeforeTheTopicOfAStockSinkInAScript() throws Exception {
    String prefix = stream.name + ".staging.";
    stream
        .set("kafka", "topic-prefix", prefix)
        .sql("create table t (id int primary key); insert into t values (1)")
        .startSql(
            ChangelogIT.CATALOG
                + Folded.sink("ids", "id INT")
                + "INSERT INTO ids SELECT id FROM shop.public.t",
            Map.of());
    assertThat(stream.next(1))
        .extracting(Received::topic)
        .containsOnly(prefix + stream.name + ".ids");
  }

  @Test
  void aPrefixGoesBeforeEveryTopicAndTheCommandsKnowIt() {
    String prefix = stream.name + ".staging.";
    stream
        .set("kafka", "topic-prefix", prefix)
        .set("kafka", "topic", "events")
        .install()
        .sql("create table t (id int primary key); insert into t values (1)")
        .subscribe(
            "t",
            "format",
            "row",
            "mirror",
            "false",
            "metadata",
            "{\"topic\": \"rows\"}",
            "payload_extensions",
            "[{\"json_path\": \"x\", \"expression\": \"1 / new.id\"}]")
        .start();
    assertThat(stream.text("select topic from pgstream.preview('t')")).isEqualTo(prefix + "rows");
    assertThat(stream.sql("insert into t values (0), (2)").events())
        .extracting(Received::topic)
        .containsExactlyInAnyOrder(prefix + "rows", prefix + "events.dead-letters");
    stream
        .sql("update pgstream.subscriptions set payload_extensions = '[]'")
        .command("dead-letters", "--retry")
        .succeeded();
    assertThat(stream.command("verify", "t", "--repair").out())
        .contains("1 missing", "They are repaired");
    stream.command("verify", "t").succeeded();
    assertThat(stream.events()).extracting(Received::topic).containsOnly(prefix + "rows");
    assertThat(stream.command("tail", "rows", "--until-end").succeeded().out())
        .contains("{\"id\":0}")
        .isEqualTo(stream.command("tail", prefix + "rows", "--until-end").out());
  }
}
