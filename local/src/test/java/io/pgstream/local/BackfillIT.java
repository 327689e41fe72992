package io.pgstream.local;

import static io.pgstream.local.SubscriptionSuite.extensions;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.udfs.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Existing rows, sent while the stream runs. */
class BackfillIT {
  private static final int ROWS = Integer.getInteger("rows", 24_000);

  @AutoClose static final TestStream STREAM = TestStream.running();

  @BeforeEach
  void clear() {
    STREAM
        .sql(
            "delete from pgstream.backfill_jobs; delete from pgstream.subscriptions; drop schema public cascade; create schema public")
        .events();
  }

  private static List<Received> backfill(String key) {
    assertThat(STREAM.command("backfill", key).succeeded().out()).contains("is done");
    return STREAM.events();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          (k mood, i int, primary key (k, i))       | (enum_range(null::mood))[1 + i % 3], i
          (k feeling, i int, primary key (k, i))    | (enum_range(null::mood))[1 + i % 3], i
          (k bytea primary key, i int)              | sha256(i::text::bytea), i
          (k citext primary key, i int)             | case i % 2 when 0 then upper(md5(i::text)) else md5(i::text) end, i
          (k char(4), i int, primary key (k, i))    | 'same', i
          (k int unique, i int)                     | nullif(i % 2, 0) * i, i
          (k int, i int) partition by list (k); create table t0 partition of t for values in (0); create table t1 partition of t default | i % 2, i
          """)
  void everyRowOfAnyKindOfKeyComesOnce(String shape, String row) {
    STREAM.sql(
        "create extension citext; create type mood as enum ('z', 'a', 'm'); create domain feeling as mood");
    STREAM
        .sql(
            "create table t "
                + shape
                + "; insert into t select "
                + row
                + " from generate_series(1, 3000) i")
        .subscribe("t");
    List<Received> events = backfill("t");
    assertThat(events.stream().map(event -> Integer.valueOf(event.get("new.i"))).sorted().toList())
        .isEqualTo(IntStream.rangeClosed(1, 3000).boxed().toList());
    assertThat(events.stream().map(Received::id).distinct().count()).isEqualTo(3000);
    assertThat(
            STREAM.texts(
                "select slot_name from pg_replication_slots where database = current_database()"))
        .containsExactly("pgstream_" + STREAM.id);
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void aRowIsWhatItsInsertWas(String capture) {
    STREAM.sql(
        "create table t (id int primary key, at timestamptz, f float8, ok bool, raw bytea, hidden int)");
    STREAM.subscribe(
        "t",
        "capture",
        capture,
        "operation",
        "INSERT",
        "when_clause",
        "new.id > 1",
        "column_names",
        "{at,f,ok,raw}",
        "payload_extensions",
        extensions("a.b", "new.id * 2"),
        "metadata_extensions",
        extensions("topic", "'$topic.' || new.id", "headers.op", "tg_op"));
    Received live =
        STREAM
            .sql(
                "insert into t values (1, null, null, null, null, 0), (2, '2024-12-12 10:30:00.5+01', 0.1, true, '\\x00', 0)")
            .event();
    List<Received> filled = backfill("t");
    assertThat(filled)
        .extracting(Received::topic, Received::key, Received::change, event -> event.get("a.b"))
        .containsExactly(tuple(live.topic(), live.key(), live.change(), "4"));
    assertThat(filled.get(0).headers())
        .containsEntry("op", "INSERT")
        .containsKey("pgstream-backfill");
    assertThat(live.headers()).doesNotContainKey("pgstream-backfill");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void aRewriteAndARenameInTheMiddleLoseAndDoubleNothing(String capture) {
    STREAM
        .sql(
            "create table t (id int primary key, t int); insert into t select i, i from generate_series(1, 200) i")
        .subscribe("t", "capture", capture);
    List<Received> events =
        new ArrayList<>(STREAM.sql("select pgstream.backfill('t', null, 8)").next(1));
    Database watcher = STREAM.connect();
    Database second = STREAM.connect();
    String waiting =
        "select count(*) >= ? from pg_locks where relation = 't'::regclass and not granted";
    // The first lock lets a chunk be planned; the rewrite then commits while its reader waits.
    STREAM.sql("begin; lock table t");
    Wait.until("the planner to wait", () -> watcher.is(waiting, 1));
    CompletableFuture<?> rewrite =
        CompletableFuture.runAsync(
            () ->
                second.script(
                    "begin; alter table t alter id type bigint; alter table t rename id to nr"));
    Wait.until("the rewrite to wait", () -> watcher.is(waiting, 2));
    STREAM.sql("commit");
    rewrite.join();
    Wait.until("a reader to wait", () -> watcher.is(waiting, 1));
    second.script("commit");

    STREAM.sql("select pgstream.backfill('t', null, 1000)");
    Wait.until("the end", () -> STREAM.is("select state <> 'running' from pgstream.backfills"));
    events.addAll(STREAM.events());
    assertThat(events.stream().map(event -> Integer.valueOf(event.get("new.t"))).sorted().toList())
        .isEqualTo(IntStream.rangeClosed(1, 200).boxed().toList());
  }

  @Test
  void aSlowBackfillLetsLiveEventsPassAndCanBeCancelled() {
    STREAM
        .sql("create table t (id int primary key); insert into t select generate_series(1, 100000)")
        .subscribe("t");
    STREAM.sql("select pgstream.backfill('t', rows_per_second => 20)").next(1);
    assertThat(STREAM.sql("insert into t values (0)").changes())
        .contains("INSERT null {'id':0}")
        .hasSizeLessThan(50_000);
    assertThat(STREAM.command("backfill", "t", "--cancel").succeeded().out()).contains("1");
    Wait.until(
        "its readers to go",
        () ->
            !STREAM.is(
                "select query ~ 'emit_message|next_chunk|rollback' from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"));
    assertThat(STREAM.text("select state || ': ' || error from pgstream.backfills"))
        .isEqualTo("cancelled: it was cancelled.");
  }

  @Test
  void aBackfillWhoseSubscriptionGoesFailsAndTheStreamGoesOn() {
    STREAM
        .sql("create table t (id int primary key)")
        .subscribe("t")
        .sql("select pgstream.backfill('t'); delete from pgstream.subscriptions");
    Wait.until(
        "the failure",
        () ->
            STREAM.is(
                "select state = 'failed' and error like '%or gone%' from pgstream.backfills"));
    assertThat(STREAM.events()).isEmpty();
    assertThatThrownBy(() -> STREAM.sql("select pgstream.backfill('t')"))
        .hasMessageContaining("there is none with this key");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  @Tag(Servers.DEPLOYMENT)
  void underWritesAndAKillTheTopicFoldsIntoTheTable(String capture) throws Exception {
    int rows = capture.equals("wal") ? ROWS : ROWS / 3;
    try (TestStream stream = TestStream.installed().flink("parallelism.default", 2)) {
      stream
          .sql(
              "create table t (id int primary key, version int default 0); insert into t select generate_series(1, "
                  + rows
                  + ")")
          .subscribe("t", "capture", capture);
      stream.sql("select pgstream.backfill('t', null, " + rows / 8 + ")").spawn();
      AtomicBoolean writing = new AtomicBoolean(true);
      Database session = stream.connect();
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(() -> write(session, rows, writing));
      List<Received> events = new ArrayList<>();
      try {
        Wait.until(
            "a part of it",
            () ->
                events.addAll(stream.consumers().poll())
                    && stream.is("select rows_read > 1000 from pgstream.backfills"));
        stream.kill();
        assertThat(stream.text("select state from pgstream.backfills")).isEqualTo("running");
        stream.start();
        Wait.until("the rest", () -> stream.is("select state = 'done' from pgstream.backfills"));
      } finally {
        writing.set(false);
        writer.join();
      }
      events.addAll(stream.events());

      Map<String, Integer> folded = new HashMap<>();
      Set<String> read = new HashSet<>();
      for (Received event : events) {
        Json after = event.json().get("new");
        // A deleted id is never used again, so its deletion is its last version.
        int version = after.isNull() ? Integer.MAX_VALUE : after.get("version").intValue();
        assertThat(requireNonNullElse(folded.put(event.key(), version), -1))
            .as(event::toString)
            .isLessThanOrEqualTo(version);
        assertThat(!event.headers().containsKey("pgstream-backfill") || read.add(event.key()))
            .as(event::toString)
            .isTrue();
      }
      folded.values().removeIf(version -> version == Integer.MAX_VALUE);
      Map<String, Integer> table = new HashMap<>();
      stream
          .database()
          .list(
              row -> table.put("{\"id\":" + row.getInt(1) + "}", row.getInt(2)),
              "select id, version from t");
      assertThat(folded.equals(table))
          .as("%d keys fold into %d rows", folded.size(), table.size())
          .isTrue();
      System.out.printf(
          Locale.ROOT,
          "seed 1: %s, %d rows, %d backfilled, %d live events%n",
          capture,
          table.size(),
          read.size(),
          events.size() - read.size());
    }
  }

  /**
   * Each transaction touches rows all over the table and stays open, so that chunks are overtaken.
   */
  private static void write(Database session, int rows, AtomicBoolean writing) {
    Random random = new Random(1);
    for (int next = rows + 1; writing.get(); next++) {
      String spread =
          IntStream.range(0, 40).mapToObj(i -> "" + random.nextInt(rows)).collect(joining(","));
      session.script(
          "update t set version = version + 1 where id in (%s); delete from t where id = %d; insert into t values (%d); select pg_sleep(0.04)"
              .formatted(spread, random.nextInt(rows), next));
    }
  }
}
