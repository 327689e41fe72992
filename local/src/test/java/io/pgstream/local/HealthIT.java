package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Metrics;
import io.pgstream.local.fixture.Outcome;
import io.pgstream.local.fixture.Relay;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.Collections;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What on-call asks: is it delivered, how far behind is it, and where is that order. */
class HealthIT {
  private static final String AGE = "Source__Postgres_log.oldestUndeliveredMs";

  @Test
  void waitReturnsOnceAllIsInKafkaAndTailFindsAKey() throws Exception {
    try (TestStream stream = TestStream.installed().withTable()) {
      String written =
          stream
              .sql("insert into t values (42, 'first'), (421, 'other')")
              .text("select pg_current_wal_lsn()");
      stream.command("wait", "--timeout", "100ms").failedWithOneLine("not running");
      stream.command("status", "--check").failedWithOneLine("is not running");
      assertThat(stream.is("select pgstream.is_delivered(?::pg_lsn)", written)).isFalse();
      stream.start().command("wait").succeeded();
      assertThat(stream.is("select pgstream.is_delivered(?::pg_lsn)", written)).isTrue();
      Outcome found = stream.command("tail", "--key", "42", "--until-end").succeeded();
      assertThat(found.out()).hasLineCount(1).contains("first");
      assertThat(found.err()).contains("Events with that key: 1. The last was sent at 2");

      String since = stream.text("select now()");
      stream.command("wait").succeeded();
      stream.sql("update t set v = 'second'").command("wait").succeeded();
      assertThat(
              stream
                  .command(
                      "tail", "--key", "{\"id\": 42}", "--since", since, "--until-end", "--json")
                  .succeeded()
                  .out())
          .hasLineCount(1)
          .contains("second", "\"time\":");
      stream.command("status", "--check").succeeded();
      stream
          .sql(
              "update pgstream.subscriptions set when_clause = 'new.v is null'; alter table t drop v")
          .command("status", "--check")
          .failedWithOneLine("Subscription \"t\"");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"reader", "sink", "acknowledgement"})
  @Tag(Servers.DEPLOYMENT)
  void theAgeOfTheOldestUndeliveredCommitRisesWhateverIsStuck(String stuck) throws Exception {
    try (Relay relay = new Relay(Servers.POSTGRES.port());
        LocalKafka kafka = stuck.equals("sink") ? LocalKafka.start() : null;
        TestStream stream =
            new TestStream(
                Servers.POSTGRES,
                (kafka == null ? Servers.KAFKA : kafka).brokers(),
                9000 + stuck.length())) {
      stream.install().withTable().through(relay).start().command("wait").succeeded();
      Database blocker = stream.connect();
      switch (stuck) {
        case "reader" -> relay.mute("replication");
        case "sink" -> kafka.halt();
        default -> blocker.script("begin; select from pgstream.streams for update");
      }
      stream.sql("insert into t values (1)");
      Wait.until("the metric to rise", () -> Metrics.of(stream.run(), AGE) > 5000);
      assertThat(stream.command("wait", "--timeout", "10ms").exitCode()).isOne();
      assertThat(stream.command("status", "--check", "--max-age", "4s").err())
          .contains("is not known to have delivered");
      blocker.close();
      relay.cut();
      if (kafka != null) {
        kafka.resume();
      }
      Wait.until(
          "the metric to fall",
          () -> {
            long age = Metrics.of(stream.run(), AGE);
            return age >= 0 && age < 4000;
          });
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void theWebUiNamesTheStreamCountsEventsAndShowsTheLog(int parallelism) throws Exception {
    try (TestStream stream =
        TestStream.installed()
            .withTable()
            .flink("parallelism.default", parallelism)
            .flink("metrics.fetcher.update-interval", "100ms")) {
      stream
          .sql("insert into t select generate_series(1, 3000)")
          .start()
          .command("wait")
          .succeeded();
      assertThat(Metrics.job(stream.run()).get("name").text())
          .isEqualTo("pgstream " + stream.id + " on " + stream.name);
      Wait.until(
          "3000 in and out of each task that events pass",
          () ->
              Metrics.job(stream.run()).get("vertices").items().stream()
                  .limit(parallelism)
                  .flatMap(
                      task ->
                          Stream.of("read-records", "write-records")
                              .map(count -> task.get("metrics").get(count).text()))
                  .toList()
                  .equals(Collections.nCopies(2 * parallelism, "3000")));
      assertThat(Metrics.text(stream.run().webUi() + "/jobmanager/log"))
          .contains("Stream " + stream.id + " reads");
    }
  }
}
