package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What a running job does beside reading, and what its log says. */
class UpkeepIT {
  @AutoClose final TestStream stream = TestStream.installed().withTable();

  @Test
  void aStuckChoreDoesNotHoldUpTheAcknowledgement() {
    stream.start().events();
    Database holder = stream.connect();
    holder.script("begin; lock pgstream.backfill_jobs");
    String waiting =
        "select pid from pg_locks where not granted and relation = 'pgstream.backfill_jobs'::regclass";
    Wait.until("the chore to wait", () -> !stream.texts(waiting).isEmpty());
    List<String> stuck = stream.texts(waiting);
    stream.sql("insert into t values (1)").awaitAcknowledged();
    assertThat(stream.texts(waiting)).isEqualTo(stuck);
    holder.script("rollback");
  }

  @Test
  void theLogSaysWhatHappenedAndQuotesNoValue() throws Exception {
    stream.start().events();
    stream.stop();
    Program job =
        stream
            .closes(
                new Program(
                    List.of(
                        Servers.ROOT.resolve("pgstream").toString(),
                        "run",
                        "--config",
                        stream.configFile()),
                    Map.of("PGSTREAM_LOG", "info")))
            .awaitOutput("is running");
    stream
        .sql(
            "insert into t values (1, 'confidential'); update pgstream.subscriptions set metadata = '{\"topic\": \"$topic.other\"}'")
        .command("backfill", "t")
        .succeeded();
    stream.sql(
        "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and query like '%catalog_versions%' and pid <> pg_backend_pid()");
    Wait.until("a new connection", () -> job.err().contains("to watch for DDL"));
    assertThat(job.err())
        .contains(
            "restored from a checkpoint",
            "has a new definition of the table",
            "The backfill of \"t\" reads public.t",
            "has read all its 1 rows",
            "Created the topic " + stream.name + ".other")
        .doesNotContain("confidential");
  }
}
