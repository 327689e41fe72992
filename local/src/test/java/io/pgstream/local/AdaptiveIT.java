package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.local.fixture.Cluster;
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
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A real cluster whose scheduler changes the parallelism of every operator, the source's too. */
@Tag(Servers.DEPLOYMENT)
class AdaptiveIT {
  @AutoClose static Cluster cluster;

  /** The stored savepoint is of stream 3. */
  @AutoClose
  final TestStream stream =
      new TestStream(Servers.POSTGRES, Servers.KAFKA.brokers(), 3).without("flink");

  @BeforeAll
  static void startCluster() throws IOException {
    cluster = Cluster.session(Cluster.ADAPTIVE, List.of());
  }

  @AfterEach
  void cancelJobs() throws Exception {
    cluster.cancelAll();
  }

  @Test
  void aReleasedSavepointGrowsAndShrinksWithEachEventOnceAndInOrder() throws Exception {
    Path release = Path.of("src/test/resources/stored/0.1.0");
    Path savepoint = stream.checkpoints.resolve("savepoint");
    FileUtils.copyDirectory(release.resolve("savepoint").toFile(), savepoint.toFile());
    stream.connect().script(Files.readString(release.resolve("schema.sql")));
    // A dump has no slot, so it needs a recovery.
    stream.command("install").failedWithOneLine("pgstream recover");
    stream.command("recover", "--replace").succeeded();
    stream.sql("update pgstream.backfill_jobs set rows_per_second = null");
    cluster.flink(
        "run",
        "-d",
        "-p",
        "2",
        "-s",
        savepoint.toString(),
        Cluster.JAR,
        "run",
        "--config",
        stream.configFile());
    Wait.until(
        "the backfills",
        () -> stream.is("select bool_and(state <> 'running') from pgstream.backfills"));
    stream.events();

    Workload load = stream.closes(new Workload(stream, 5));
    List<Received> events = new ArrayList<>(stream.next(100));
    for (int parallelism : new int[] {3, 1}) {
      cluster.rescale(parallelism);
      events.addAll(stream.events());
    }
    load.close();
    events.addAll(stream.events());
    load.verify(events);
    stream.awaitAcknowledged();
  }

  @Test
  void aSqlWindowClosesThoughTheSourceHasSubtasksThatReadNothing() throws Exception {
    Path script =
        stream
            .install()
            .withTable()
            .file(
                """
            CREATE TABLE changes (
              tg_name STRING,
              commit_time TIMESTAMP_LTZ(3) METADATA VIRTUAL,
              WATERMARK FOR commit_time AS SOURCE_WATERMARK()
            ) WITH ('connector' = 'pgstream');
            CREATE TABLE counts (total STRING) WITH ('connector' = 'pgstream-kafka');
            INSERT INTO counts
            SELECT CAST(COUNT(*) AS STRING)
            FROM TUMBLE(TABLE changes, DESCRIPTOR(commit_time), INTERVAL '1' SECOND)
            GROUP BY tg_name, window_start, window_end;
            """);
    cluster.flink(
        "run",
        "-d",
        Cluster.JAR,
        "run",
        "--config",
        stream.configFile(),
        "--sql",
        script.toString());
    stream.sql("insert into t values (1), (2)");
    assertThat(stream.next(1)).extracting(Received::value).containsExactly("2");
    cluster.rescale(3);
    stream.sql("insert into t values (3), (4), (5)");
    assertThat(stream.next(1)).extracting(Received::value).containsExactly("3");
  }

  @Test
  void withoutChainingItIsRefused() {
    stream.install().flink("pipeline.operator-chaining.enabled", false);
    Cluster.ADAPTIVE.forEach(stream::flink);
    assertThatThrownBy(stream::start).hasMessageContaining("pipeline.operator-chaining.enabled");
  }
}
