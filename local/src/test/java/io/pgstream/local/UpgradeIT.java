package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * A stream of the first release, which is built from the project's history, goes on under this one.
 */
class UpgradeIT {
  private static final String RELEASE = "981b867";

  @AutoClose final TestStream stream = new TestStream().flink("parallelism.default", 2);

  private static Path checkOut() throws IOException {
    Path folder = Files.createDirectory(Servers.SCRATCH.resolve("release"));
    Program git =
        new Program(
            List.of(
                "sh",
                "-c",
                "git -C \"$0\" archive -o \"$2.tar\" \"$1\" && tar -xf \"$2.tar\" -C \"$2\"",
                Servers.ROOT.toString(),
                RELEASE,
                folder.toString()),
            Map.of());
    assumeTrue(git.exitCode() == 0, "the project's history");
    return folder.resolve("pgstream");
  }

  @Test
  void aJobThatWasKilledMidRunGoesOnExactlyOnceAfterInstall() throws Exception {
    String earlier = checkOut().toString();
    Program install =
        stream.closes(
            new Program(
                List.of(earlier, "install", "--config", stream.configFile()),
                Map.of("MAVEN_OPTS", Program.QUICK_START)));
    install.awaitEnd();
    assertThat(install.exitCode()).as(install::err).isZero();
    stream
        .sql("create table t (id int primary key); insert into t select generate_series(1, 300)")
        .subscribe("t", "key", "logged", "when_clause", "new.id > 0")
        .subscribe("t", "key", "triggered", "when_clause", "random() < 2")
        .sql("select pgstream.backfill('logged', null, 20)");
    Workload load = stream.closes(new Workload(stream, 5));
    Program job =
        stream.closes(
            new Program(List.of(earlier, "run", "--config", stream.configFile()), Map.of()));
    List<Received> events = new ArrayList<>();
    Wait.until(
        "a part of the backfill",
        () ->
            events.addAll(stream.consumers().poll())
                && stream.is("select rows_read > 0 from pgstream.backfills"));
    job.kill();
    assertThat(
            stream.texts(
                "select max(version) || state from pgstream.migrations, pgstream.backfills group by state"))
        .containsExactly("1running");

    stream.sql("insert into t values (301)").command("run").failedWithOneLine("pgstream install");
    stream.install().sql("select pgstream.backfill('logged')").start();
    Wait.until("the backfill", () -> stream.is("select state = 'done' from pgstream.backfills"));
    load.close();
    events.addAll(stream.sql("insert into t values (302)").events());

    load.verify(events.stream().filter(event -> !event.get("tg_table_name").equals("t")).toList());
    assertThat(events)
        .filteredOn(event -> event.get("tg_name").equals("triggered"))
        .extracting(event -> event.get("new.id"))
        .containsExactlyInAnyOrder("301", "302");
    // The backfill may have met row 301 or not.
    assertThat(events)
        .filteredOn(
            event ->
                event.get("tg_name").equals("logged")
                    && !(event.get("new.id").equals("301")
                        && event.headers().containsKey("pgstream-backfill")))
        .extracting(event -> event.get("new.id"))
        .hasSize(302)
        .doesNotHaveDuplicates();
  }
}
