package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Logged;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A planted secret is found nowhere, whatever DDL and failures come. */
class SecretsIT {
  private static final String SECRET = "s3cr3t";

  @AutoClose final TestStream stream = new TestStream();
  private final Random random = new Random(Long.getLong("seed", 1));

  /** The columns that hold the secret, and one that does not, by their names today. */
  private final List<String> secrets = new ArrayList<>(List.of("pin", "card"));

  private String open = "note";
  private int names;
  private int rows;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void underRandomDdlAndFailures(boolean superuser) throws Exception {
    (superuser ? stream : stream.withoutSuperuser())
        .install()
        .sql(
            "create table t (id int, login text, pin text, card text, note text, j json, primary key (login))");
    for (String how :
        List.of("wal pgstream", "wal debezium", "wal row", "trigger pgstream", "trigger row")) {
      stream.subscribe(
          "t",
          "mirror",
          "false",
          "key",
          how,
          "capture",
          how.split(" ")[0],
          "format",
          how.split(" ")[1],
          "when_clause",
          "10 / (new.id % 7) > 0",
          "exclude_columns",
          "{pin}",
          "column_masks",
          "{\"card\": {\"stars\": 4}, \"login\": {\"hash\": \"salt\"}}");
    }
    List<Received> events = new ArrayList<>();
    try (Logged log = new Logged()) {
      stream.start();
      for (int step = 0; step < Integer.getInteger("steps", 24); step++) {
        stream.sql(randomDdl() + ";" + writes());
        // With no event trigger, the job is then at most one migration behind.
        events.addAll(stream.events());
        stream.sql("select pgstream.follow_ddl(null)");
        if (step % 12 == 5) {
          stream.sql("select pgstream.backfill(key, null, 40) from pgstream.subscriptions");
          stream.sql(
              "select pg_terminate_backend(active_pid) from pg_replication_slots where database = current_database()");
        }
      }
      Wait.until(
          "the backfills",
          () -> stream.is("select bool_or(rows_read > 0) from pgstream.backfills"));
      stream.stop();
      events.addAll(stream.consumers().catchUp());
      assertThat(log.messages()).isNotEmpty().noneMatch(line -> line.contains(SECRET));
    }
    assertThat(events)
        .anyMatch(event -> event.topic().endsWith("dead-letters"))
        .anyMatch(event -> event.headers().containsKey("pgstream-backfill"))
        .anyMatch(event -> event.toString().contains("****"))
        .noneMatch(event -> event.toString().contains(SECRET));
    assertThat(
            stream.texts(
                "select e::text from pgstream.events e union all select b::text from pgstream.backfill_jobs b"))
        .isNotEmpty()
        .noneMatch(row -> row.contains(SECRET));
    try (Stream<Path> files = Files.walk(stream.checkpoints)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(Files.readString(file, StandardCharsets.ISO_8859_1).contains(SECRET))
            .as(file::toString)
            .isFalse();
      }
    }
  }

  @Test
  void whatReadsTheTableBeforeTheJobHasFollowedAMigrationLeavesThemOut() {
    stream
        .withoutSuperuser()
        .install()
        .sql(
            """
            create table t (login text primary key, pin text); insert into t values ('%1$s', '%1$s');
            insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, format, capture, mirror, exclude_columns, column_masks)
            select c, $stream, 'ALL', 'public.t', 'row', c, false, '{.*\\.pin,.*\\.card}', '{".*[.]login": {"hash": "salt"}}'
            from unnest('{wal,trigger}'::text[]) c
            """
                .formatted(SECRET))
        .start();
    // The job cannot follow DDL while these rows are held.
    stream.connect().script("begin; select from pgstream.tables for update");
    stream.sql(
        "alter table t rename pin to p; alter table t rename login to l; alter table t add card text default '%s'"
            .formatted(SECRET));
    String masked = stream.text("select encode(sha256(('salt' || l)::bytea), 'hex') from t");
    assertThat(
            stream.texts(
                "select value::text from pgstream.subscriptions s, pgstream.preview(s.key)"))
        .hasSize(2)
        .containsOnly("{\"l\": \"" + masked + "\"}");
    assertThat(stream.texts("select relid::regclass::text from pgstream.tables_with_secret_keys"))
        .contains("t");
    stream.sql("select pgstream.backfill(key) from pgstream.subscriptions");
    assertThat(stream.next(2))
        .extracting(Received::value)
        .containsOnly("{\"l\":\"" + masked + "\"}");
  }

  @Test
  void aPreviewThatWaitsForAMigrationLeavesItsSecretsOut() {
    stream
        .install()
        .sql(
            """
        create table t (id int primary key); insert into t values (1);
        insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, format, exclude_columns)
        values ('p', $stream, 'ALL', 'public.t', 'row', '{.*[.]card}')
        """);
    Database migration = stream.connect();
    migration.script("begin; alter table t add card text default '" + SECRET + "'");
    Database reader = stream.connect();
    CompletableFuture<String> preview =
        CompletableFuture.supplyAsync(
            () -> reader.text("select value::text from pgstream.preview('p')"));
    Wait.until(
        "the preview to wait",
        () ->
            stream.is("select true from pg_locks where relation = 't'::regclass and not granted"));
    migration.script("commit");
    assertThat(preview.join()).isEqualTo("{\"id\": 1}");
  }

  private String randomDdl() {
    int which = random.nextInt(secrets.size());
    String secret = secrets.get(which);
    String fresh = "c" + ++names;
    return switch (random.nextInt(7)) {
      case 0 -> rename(secrets.set(which, fresh), fresh);
      case 1 ->
          "alter table t alter %1$s type %2$s using to_jsonb(%1$s)"
              .formatted(secret, random.nextBoolean() ? "jsonb" : "varchar");
      case 2 -> "alter table t drop %1$s; alter table t add %1$s text".formatted(secret);
      case 3 -> "alter table t add " + fresh + " text default 'later'";
      case 4 -> {
        String former = open;
        open = fresh;
        yield rename(former, fresh);
      }
      case 5 -> {
        String other = open;
        open = secrets.set(which, other);
        yield rename(secret, fresh) + ";" + rename(other, secret) + ";" + rename(fresh, other);
      }
      default ->
          rename(secrets.set(which, fresh), fresh) + "; alter table t add " + secret + " text";
    };
  }

  private static String rename(String from, String to) {
    return "alter table t rename " + from + " to " + to;
  }

  /** Every seventh row makes the filter fail, and some have JSON that jsonb cannot hold. */
  private String writes() {
    rows++;
    return """
        insert into t (id, login, %1$s, j) values (%2$d, '%3$s%2$d', '"%3$s"', '"%3$s"', '%4$s');
        update t set login = login || 'x' where id = %2$d - 1; delete from t where id = %2$d - 3 and id %% 2 = 0
        """
        .formatted(
            String.join(", ", secrets),
            rows,
            SECRET,
            random.nextInt(5) == 0 ? "\"\\" + "u0000\"" : "1");
  }
}
