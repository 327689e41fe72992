package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Fold;
import io.pgstream.local.fixture.Mirrored;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Under a deferrable key, a delete never removes the record of another row. None of these is a
 * mirror.
 */
class DeferrableKeysIT {
  private static final List<String> TABLES =
      List.of("row_wal", "row_trigger", "debezium_wal", "pgstream_wal", "pgstream_trigger");

  @AutoClose final TestStream stream = TestStream.installed();
  private final Fold fold = new Fold(stream);

  @BeforeEach
  void subscribeEachWay() {
    for (String table : TABLES) {
      stream
          .sql(
              "create table "
                  + table
                  + " (id int primary key deferrable initially deferred, v int)")
          .subscribe(
              table,
              "format",
              table.split("_")[0],
              "capture",
              table.split("_")[1],
              "mirror",
              "false",
              "metadata_extensions",
              Fold.TOPIC_OF_TABLE);
    }
    stream.flink("parallelism.default", 2).start();
    write("insert into $table select i, i from generate_series(1, 10) i");
    fold.read();
  }

  private void write(String script) {
    TABLES.forEach(table -> stream.sql(script.replace("$table", table)));
  }

  @Test
  void aRowThatTakesAKeyComesAfterTheOneThatLeavesIt() {
    write("update $table set id = 3 - id where id < 3");
    write("insert into $table values (5, 50); delete from $table where v = 5");
    write(
        "insert into $table values (6, 60); update $table set v = 61 where v = 6; delete from $table where v = 61");
    List<Received> events = fold.read();
    TABLES.forEach(table -> fold.assertEquals("public." + table, "table " + table));
    assertThat(events)
        .filteredOn(event -> event.topic().endsWith("pgstream_trigger"))
        .as("each change once")
        .hasSize(7);
    write("update $table set id = id + 1");
    fold.read();
    // In an envelope, no record of its own says that the first key has gone.
    TABLES.subList(0, 3).forEach(table -> fold.assertEquals("public." + table, "table " + table));
    assertThat(stream.texts("select key from pgstream.backfills"))
        .as("nothing was repaired")
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void soItIsWithASubscriptionForEachOperationAndWithAKeyOfYourOwn(String capture) {
    stream.sql(
        "create table apart (id int primary key deferrable, v serial); create table ranked (id int primary key, place int unique deferrable)");
    for (String operation : List.of("INSERT", "UPDATE", "DELETE")) {
      Mirrored.mirror(
          stream, "apart", "operation", operation, "capture", capture, "mirror", "false");
    }
    stream.subscribe(
        "ranked",
        "format",
        "row",
        "capture",
        capture,
        "mirror",
        "false",
        "metadata_extensions",
        "[{\"json_path\": \"key\", \"expression\": \"new.place\"}]");
    stream
        .sql(
            "insert into apart select generate_series(1, 10); insert into ranked select id, id from apart")
        .sql("update apart set id = id + 1; update ranked set place = place + 1");
    fold.read();
    fold.assertEquals("public.apart", "table apart");
    fold.assertEquals("events", "table ranked");
  }

  @Test
  void aRowWhoseTwinCameAndWentIsSentAgain() {
    write("insert into $table values (5, 50), (20, 20); delete from $table where v in (50, 20)");
    write(
        "insert into $table select * from $table where id = 6; delete from $table where ctid = (select min(ctid) from $table where id = 6)");
    assertEqualAfterWait();
    // Rows that differ only in their keys look like one row that moves on and on.
    write("update $table set v = 0; update $table set id = id + 1 where '$table' !~ 'pgstream'");
    assertEqualAfterWait();
  }

  private void assertEqualAfterWait() {
    stream.command("wait").succeeded();
    fold.read();
    TABLES.forEach(table -> fold.assertEquals("public." + table, "table " + table));
  }
}
