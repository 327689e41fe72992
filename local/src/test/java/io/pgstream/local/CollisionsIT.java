package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Fold;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.Warnings;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** No two tables or subscriptions may write the same key where one of them is a mirror. */
class CollisionsIT {
  private static final String BY_NAME =
      "[{\"json_path\": \"topic\", \"expression\": \"'$topic.' || tg_table_name\"}]";
  private static final String PATTERN =
      "insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, format, metadata_extensions) values ('all', $stream, 'ALL', '%s', 'row', $$%s$$)";

  @AutoClose
  final TestStream stream =
      TestStream.installed()
          .sql(
              "create schema t1; create schema t2; create table t1.orders (id int primary key, v int); create table t2.orders (like t1.orders including all)");

  private List<String> problems() {
    return stream.texts(
        "select problem from pgstream.subscription_status where problem is not null");
  }

  @Test
  void whatWouldCollideIsRefusedWithTheRemedy() throws Exception {
    assertThatThrownBy(() -> stream.sql(PATTERN.formatted("t.[.].*", BY_NAME)))
        .hasMessageContainingAll(
            "t1.orders", "t2.orders", stream.name + ".orders", "tg_table_schema");
    stream.subscribe("orders", "schema_name", "t1", "format", "row", "when_clause", "new.v > 0");
    assertThatThrownBy(
            () ->
                stream.subscribe(
                    "orders",
                    "schema_name",
                    "t1",
                    "key",
                    "low",
                    "format",
                    "row",
                    "when_clause",
                    "new.v <= 0"))
        .hasMessageContaining("a topic of its own");
    assertThatThrownBy(
            () ->
                stream.subscribe(
                    "orders",
                    "schema_name",
                    "t2",
                    "format",
                    "row",
                    "mirror",
                    "false",
                    "metadata",
                    "{\"topic\": \"$topic.events\"}"))
        .hasMessageContaining("same key");
    stream.subscribe(
        "orders",
        "schema_name",
        "t2",
        "key",
        "aside",
        "format",
        "row",
        "mirror",
        "false",
        "metadata",
        "{\"topic\": \"aside\"}");
    assertThatThrownBy(
            () ->
                stream.sql("update pgstream.subscriptions set metadata = null where key = 'aside'"))
        .hasMessageContaining("same key");
    TestStream other = stream.closes(stream.sibling()).install();
    assertThatThrownBy(
            () ->
                other.subscribe(
                    "orders",
                    "schema_name",
                    "t2",
                    "format",
                    "row",
                    "metadata",
                    "{\"topic\": \"" + stream.topic + "\"}"))
        .hasMessageContaining("same key");
    stream
        .sql("update pgstream.subscriptions set mirror = false")
        .subscribe("orders", "schema_name", "t2", "format", "row", "mirror", "false");
  }

  @Test
  void withTheSchemaInTheKeyTenantsShareATopicAndEachMendsItsOwn() {
    stream.sql(
        PATTERN.formatted(
            "t.[.].*",
            "[{\"json_path\": \"key\", \"expression\": \"tg_table_schema || ':' || new.id\"}]"));
    stream.start().sql("insert into t1.orders values (1, 1); insert into t2.orders values (1, 2)");
    Fold fold = new Fold(stream);
    fold.read();
    stream.sql("truncate t1.orders");
    fold.readInStep();
    fold.assertEquals("events", "table t2.orders");
    stream.command("verify", "all").succeeded();
  }

  @Test
  void aLaterTableDoesNotJoinUntilItIsAloneAndAStoredSubscriptionGetsAProblem() throws Exception {
    stream.sql("drop table t2.orders").sql(PATTERN.formatted("t.[.].*", BY_NAME));
    assertThat(Warnings.of(stream.database(), "create table t2.orders (id int primary key)"))
        .singleElement()
        .asString()
        .contains("t2.orders is not subscribed", "same key");
    assertThat(problems()).singleElement().asString().contains("t2.orders is not subscribed");
    stream
        .sql("update pgstream.subscription_patterns set when_clause = 'new.id > 0'")
        .sql("drop table t1.orders; select pgstream.follow_ddl(null)");
    assertThat(problems()).isEmpty();
    stream.sql("create table t1.other (id int primary key); alter table t1.other rename to orders");
    assertThat(problems()).hasSize(2).allMatch(problem -> problem.contains("same key"));
    assertThat(stream.texts("select mirror from pgstream.subscription_status"))
        .containsExactly("unable", "unable");
  }

  @Test
  void patternsGiveNoFalseWarning() throws Exception {
    stream.sql(
        "create table t1.child () inherits (t1.orders); alter table t1.child add primary key (id)");
    assertThat(
            Warnings.of(
                stream.database(), stream.expand(PATTERN.formatted(".*", Fold.TOPIC_OF_TABLE))))
        .isEmpty();
    assertThat(
            Warnings.of(
                stream.database(), "create table t2.child (primary key (id)) inherits (t2.orders)"))
        .isEmpty();
    stream.sql(
        "alter event trigger pgstream_ddl disable; create table t1.late (id int primary key); alter event trigger pgstream_ddl enable always");
    Database second = stream.connect();
    stream.sql("begin; select pgstream.follow_ddl(null)");
    CompletableFuture<List<String>> warnings =
        CompletableFuture.supplyAsync(
            () -> {
              try {
                return Warnings.of(second, "select pgstream.follow_ddl(null)");
              } catch (SQLException e) {
                throw new IllegalStateException(e);
              }
            });
    Wait.until(
        "the second call to wait",
        () ->
            stream.is(
                "select exists (select from pg_locks where not granted and pg_backend_pid() = any (pg_blocking_pids(pid)))"));
    stream.sql("commit");
    assertThat(warnings.get()).isEmpty();
    assertThat(problems()).isEmpty();
    assertThat(stream.texts("select mirror from pgstream.subscription_status"))
        .hasSize(5)
        .containsOnly("in step");
  }
}
