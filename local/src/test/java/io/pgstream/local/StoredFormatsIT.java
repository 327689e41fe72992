package io.pgstream.local;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.config.Release;
import io.pgstream.job.run.checkpoints.CheckpointFolder;
import io.pgstream.job.source.log.LogSplit;
import io.pgstream.job.source.log.LogSplitSerializer;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.test.util.TestUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What each release stored must open in this one. A folder of {@code src/test/resources/stored}
 * holds a release's schema dump, savepoint and checkpoint, and never changes.
 */
class StoredFormatsIT {
  private static final Path STORED = Path.of("src/test/resources/stored");
  private static final long STREAM = 3;

  @AutoClose
  final TestStream stream = new TestStream(Servers.POSTGRES, Servers.KAFKA.brokers(), STREAM);

  static List<Path> releases() throws IOException {
    try (Stream<Path> folders = Files.list(STORED)) {
      return folders.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void theSchemaTheSavepointAndTheCheckpointOpen(Path release) throws Exception {
    // A dump has no slot, so it needs a recovery.
    stream.connect().script(Files.readString(release.resolve("schema.sql")));
    stream.command("install").failedWithOneLine("pgstream recover");
    stream.command("recover", "--replace").succeeded();
    stream.sql("update pgstream.backfill_jobs set rows_per_second = null");
    int id = 100;
    for (String state : List.of("savepoint", "checkpoint")) {
      Path folder = stream.checkpoints.resolve("stream-" + STREAM).resolve(state);
      FileUtils.copyDirectory(release.resolve(state).toFile(), folder.toFile());
      assertThat(describe(folder)).isEqualTo(Files.readString(release.resolve(state + ".txt")));

      stream.start();
      Wait.until(
          "the backfills",
          () -> stream.is("select bool_and(state <> 'running') from pgstream.backfills"));
      assertThat(stream.events())
          .filteredOn(event -> "\"undelivered\"".equals(event.value()))
          .hasSize(id == 100 ? 1 : 0);
      id++;
      assertThat(stream.sql("insert into t values (" + id + ", 'ö')").events())
          .extracting(
              event -> event.get("tg_name") + " " + event.get("more") + " " + event.get("after.id"))
          .containsExactlyInAnyOrder("logged Ö null", "triggered postgres null", "null null " + id);
      stream.awaitAcknowledged();
      stream.stop();
      stream.command("recover").succeeded();
    }
  }

  /** The source's state, as this version reads it. */
  private static String describe(Path folder) throws Exception {
    var metadata = TestUtils.loadCheckpointMetadata(folder.toString());
    var handle =
        metadata.getOperatorStates().stream()
            .filter(operator -> operator.getOperatorUid().orElse("").equals("pgstream-source"))
            .flatMap(operator -> operator.getState(0).getManagedOperatorState().stream())
            .findFirst()
            .orElseThrow();
    try (var in = handle.openInputStream()) {
      in.seek(handle.getStateNameToPartitionOffsets().get("SourceReaderState").getOffsets()[0]);
      DataInputStream data = new DataInputStream(in);
      LogSplit split =
          SimpleVersionedSerialization.readVersionAndDeSerialize(
              new LogSplitSerializer(), data.readNBytes(data.readInt()));
      return Stream.of(
              split.streamIdentity(),
              split.generation(),
              split.timeline(),
              split.position().lsn(),
              split.position().ordinal(),
              split.acknowledged(),
              split.previousEnd(),
              // The stored descriptions never change, so this does not rely on the record's name.
              split.backfills().values().stream()
                  .map(
                      at ->
                          "Progress[cursor=%s, rows=%d, done=%b]"
                              .formatted(at.cursor(), at.rows(), at.done()))
                  .toList(),
              new TreeMap<>(split.definitions()))
          .map(String::valueOf)
          .collect(joining("\n", "", "\n"));
    }
  }

  /** Writes this version's folder. The property names the pg_dump to use. */
  @Test
  @EnabledIfSystemProperty(named = "store", matches = ".+")
  void store() throws Exception {
    Path release =
        Files.createDirectory(Files.createDirectories(STORED).resolve(Release.version()));
    String more = "[{\"json_path\": \"more\", \"expression\": \"%s\"}]";
    stream
        .install()
        .sql(
            "create type mood as enum ('ok'); create table t (id int primary key, v text, m mood default 'ok')")
        .sql("insert into t select generate_series(1, 20)")
        .subscribe(
            "t",
            "key",
            "logged",
            "when_clause",
            "new.m = 'ok'",
            "payload_extensions",
            more.formatted("translate(new.v, 'ö', 'Ö')"))
        .subscribe("t", "key", "triggered", "payload_extensions", more.formatted("current_user"))
        .subscribe("t", "key", "debezium", "format", "debezium")
        .sql(
            "select pgstream.backfill('logged'); update pgstream.backfill_jobs set rows_per_second = 1");
    stream.flink("state.storage.fs.memory-threshold", "1mb").spawn();
    stream.next(1);
    stream.awaitAcknowledged();
    stream.kill();
    keep(release, "checkpoint");
    stream.start().events();
    stream.stop();
    keep(release, "savepoint");
    stream.sql(
        "insert into pgstream.events (payload, stream_id) values ('\"undelivered\"', $stream)");

    Program dump =
        new Program(
            List.of(
                System.getProperty("store"),
                "--inserts",
                "--no-owner",
                "--username=postgres",
                Servers.POSTGRES.url(stream.name)),
            Map.of("PGPASSWORD", Servers.POSTGRES.password()));
    assertThat(dump.exitCode()).as(dump::err).isZero();
    // Without the lines that only psql understands.
    Files.writeString(
        release.resolve("schema.sql"),
        dump.out().replaceAll("(?m)^(\\\\(un)?restrict |-- Dumped ).*\n", ""));
  }

  private void keep(Path release, String state) throws Exception {
    String latest =
        CheckpointFolder.ofStream(stream.config(), UUID.randomUUID()).latest().orElseThrow();
    Path folder = Files.createDirectory(release.resolve(state));
    Files.copy(Path.of(URI.create(latest)).resolve("_metadata"), folder.resolve("_metadata"));
    Files.writeString(release.resolve(state + ".txt"), describe(folder));
  }
}
