package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A format that is one class, {@link ToyFormat}, and one line that lists it. */
@Tag(Servers.DEPLOYMENT)
class NewFormatIT {
  @AutoClose final TestStream stream = TestStream.installed();

  /** Each as its key, its operation and its two rows. */
  private List<String> sent() {
    return stream.events().stream()
        .map(
            event ->
                event.json().items().isEmpty()
                    ? "letter " + event.get("code")
                    : String.join(
                            " ",
                            event.key(),
                            event.json().items().get(1).text(),
                            event.json().items().get(5).text(),
                            event.json().items().get(6).text())
                        .replace("\"", ""))
        .sorted()
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void itStreamsBackfillsVerifiesAndRetries(String capture) {
    stream
        .sql(
            "create table t (gone int, id int primary key, v int, secret text); alter table t drop gone")
        .sql("insert into t values (1, 1, 'hunter2')")
        .subscribe("t", "format", "toy", "capture", capture, "exclude_columns", "{secret}")
        .start()
        .sql("insert into t values (2, 2, 'hunter2'); update t set v = 3 where id = 2");
    assertThat(stream.text("select capture from pgstream.subscription_status")).isEqualTo(capture);
    assertThat(sent())
        .containsExactly(
            "{id:2} INSERT {3:v:2,2:id:2} {}", "{id:2} UPDATE {3:v:3,2:id:2} {3:v:2,2:id:2}");
    assertThat(stream.text("select value from pgstream.preview('t', 1)"))
        .isEqualTo("{\"v\": 1, \"id\": 1}");

    assertThat(stream.command("verify", "t", "--json").json(1).get("differences").items())
        .hasSize(1);
    stream.command("backfill", "t").succeeded();
    assertThat(sent())
        .containsExactly("{id:1} INSERT {3:v:1,2:id:1} {}", "{id:2} INSERT {3:v:3,2:id:2} {}");
    stream.command("verify", "t").succeeded();

    stream
        .sql("update pgstream.subscriptions set enabled = false")
        .sql("delete from t where id = 1; update t set v = 4")
        .sql("update pgstream.subscriptions set enabled = true");
    stream.command("verify", "t", "--repair");
    assertThat(sent())
        .containsExactly("{id:1} DELETE {} {0:v:1,0:id:1}", "{id:2} INSERT {3:v:4,2:id:2} {}");
    stream.command("verify", "t").succeeded();

    stream
        .sql("update pgstream.subscriptions set when_clause = '1 / new.v > 0'")
        .sql("update t set v = 0");
    assertThat(sent()).containsExactly("letter expression");
    stream.sql("update pgstream.subscriptions set when_clause = null");
    stream.command("dead-letters", "--retry").succeeded();
    assertThat(sent()).containsExactly("{id:2} UPDATE {3:v:0,2:id:2} {3:v:4,2:id:2}");

    stream.sql("alter table t rename v to renamed").sql("delete from t");
    assertThat(sent()).containsExactly("{id:2} DELETE {} {2:id:2,3:renamed:0}");
  }
}
