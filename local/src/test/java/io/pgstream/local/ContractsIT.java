package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Grants;
import io.pgstream.local.fixture.TestStream;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a subscription's author can do in SQL alone: promise a shape, preview, and disable. */
class ContractsIT {
  @AutoClose
  final TestStream stream =
      TestStream.installed()
          .sql(
              "create schema other; create domain other.word as text; create table t (id int primary key, sent varchar(9), used int, free int, word other.word)");

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aMigrationWhoseSnapshotIsOlderThanAnotherMigrationPasses(boolean hasContract) {
    stream.subscribe("t", "column_names", "{sent}", "contract", String.valueOf(hasContract));
    try (Database older = stream.connect()) {
      older.script("begin isolation level repeatable read; select 1");
      // A rename is no HOT update, so the index leads to both versions of the catalog's row.
      stream.sql("alter table t rename to u");
      older.script("alter table u set (fillfactor = 80); commit");
    }
    assertThat(stream.texts("select unnest(reloptions) from pg_class where relname = 'u'"))
        .containsExactly("fillfactor=80");
  }

  @Test
  void ddlThatWouldBreakAContractIsRefusedUntilItIsLifted() {
    stream.subscribe(
        "t",
        "key",
        "promised",
        "column_names",
        "{sent,word}",
        "when_clause",
        "new.used > 0",
        "contract",
        "true");
    for (String ddl :
        List.of(
            "alter table t drop sent",
            "alter table t rename used to other",
            "alter table t alter sent type text",
            "alter table t alter sent type varchar(5)",
            "alter table t drop id",
            "alter table t drop constraint t_pkey",
            "alter table t drop sent, add sent varchar(9)",
            "drop schema other cascade",
            "drop table t",
            "drop schema public cascade",
            "set local session_replication_role = replica; alter table t drop used",
            "create table u (id int primary key); alter table t rename to old; alter table u rename to t")) {
      assertThatThrownBy(() -> stream.sql(ddl), ddl)
          .hasMessageContainingAll(
              "\"promised\" has a contract", "set contract = false where key = 'promised'");
    }
    stream.sql(
        "alter table t drop free, add later int; create index on t (sent); alter table t rename to u");
    stream.sql("update pgstream.subscriptions set column_names = null; alter table u add last int");
    assertThatThrownBy(() -> stream.sql("alter table u drop last"))
        .hasMessageContaining("drop the column \"last\" of public.u");
    stream.sql("update pgstream.subscriptions set contract = false; drop table u");
  }

  @Test
  void aContractNeedsTheEventTrigger() {
    stream.subscribe("t", "contract", "true").sql("alter event trigger pgstream_drop disable");
    assertThat(stream.text("select problem from pgstream.subscription_status"))
        .contains("contract is not enforced");
    assertThatThrownBy(() -> stream.subscribe("t", "key", "second", "contract", "true"))
        .hasMessageContaining("a contract needs pgstream's event triggers");
  }

  @Test
  void aDisabledSubscriptionSendsNothingFromThatCommitEvenIfItIsBroken() {
    stream
        .subscribe("t")
        .subscribe("t", "key", "triggered", "capture", "trigger", "when_clause", "new.free is null")
        .sql("insert into t values (1)");
    stream
        .sql("alter table t drop free; update pgstream.subscriptions set enabled = false")
        .sql("insert into t values (2)");
    assertThat(
            stream.texts(
                "select concat_ws('/', capture, reason, problem) from pgstream.subscription_status"))
        .containsOnly("none/it is disabled");
    assertThatThrownBy(() -> stream.sql("select pgstream.backfill('t')"))
        .hasMessageContaining("it is disabled");
    stream
        .sql("update pgstream.subscriptions set enabled = true where key = 't'")
        .sql("insert into t values (3)");
    assertThat(stream.start().events())
        .extracting(event -> event.get("tg_name") + event.get("new.id"))
        .containsExactlyInAnyOrder("t1", "triggered1", "t3");
  }

  @Test
  void aPreviewIsWhatABackfillSendsAndLeavesNothing() {
    stream
        .sql("insert into t select i, 'a \"' || i, i % 2, null, 'w' from generate_series(1, 30) i")
        .sql("begin");
    String[] columns = {
      "format",
      "row",
      "when_clause",
      "new.used > 0",
      "column_masks",
      "{\"word\": {\"stars\": 3}}",
      "metadata_extensions",
      "[{\"json_path\": \"headers.h\", \"expression\": \"jsonb_build_object('s', new.sent)\"}]"
    };
    List<String> shown =
        stream
            .subscribe("t", columns)
            .texts(
                "select concat_ws(' ', topic, key, headers ->> 'h', value) from pgstream.preview('t', 10)");
    assertThat(stream.sql("rollback").start().events()).isEmpty();
    stream.subscribe("t", columns).command("backfill", "t").succeeded();
    assertThat(shown)
        .containsExactlyElementsOf(
            stream.events().stream()
                .limit(10)
                .map(
                    event ->
                        String.join(
                            " ",
                            event.topic(),
                            event.key(),
                            event.headers().get("h"),
                            stream.text("select ?::jsonb", event.value())))
                .toList());
  }

  @Test
  void aPreviewOfASuperusersTableRunsWithItsCallersRights() {
    stream
        .sql(
            "insert into t values (1, 'a', 1), (2, 'b', 0), (3, 'c', 1); create role $topic; alter table t enable row level security; create policy few on t using (id < 3)")
        .subscribe("t", "payload_expression", "current_user || (1 / new.used)::text")
        .sql("set role $topic");
    String preview =
        "select coalesce(value ->> 'reason', value #>> '{}') from pgstream.preview('t')";
    assertThatThrownBy(() -> stream.texts(preview))
        .hasMessageContaining("permission denied for table subscriptions");
    stream.sql(
        "reset role; create table other ();"
            + Grants.READER.on("other", "$topic")
            + "set role $topic");
    assertThatThrownBy(() -> stream.texts(preview))
        .hasMessageContaining("permission denied for table t");
    assertThat(
            stream
                .sql("reset role;" + Grants.READER.on("t", "$topic") + "set role $topic")
                .sql("begin read only")
                .texts(preview))
        .containsExactly(stream.name + "1", "payload_expression: division by zero");
  }
}
