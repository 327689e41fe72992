package io.pgstream.job.source.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.HalfChange;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.rule.RowTracker;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random transactions on a table whose key is checked only at the commit, against a consumer that
 * folds them.
 */
class DeferredKeysTest {
  private static final Table TABLE =
      new Table(
          7,
          "public",
          "t",
          List.of(new Column("id", Oids.INT4, -1), new Column("v", Oids.INT4, -1)),
          "{\"version\": 2, \"key\": [\"id\"], \"deferred_key\": [\"id\"], \"types\": {\"23\": {\"kind\": \"scalar\"}}}",
          "{}");
  private static final Commit COMMIT = new Commit(1, 0, 1, 0);

  private final Random random = new Random(1);
  private final RowTracker tracker = new RowTracker(TABLE);
  private final Set<String> doubted = new HashSet<>();
  private final DeferredKeys deferred =
      new DeferredKeys(
          new CursorListener() {
            @Override
            public void sighted(RowTracker.Sighting sighting, long xid) {}

            @Override
            public void doubted(RowTracker.Source source, String key) {
              doubted.add(Json.parse(key).get("id").text());
            }
          });
  private final List<Row> table = new ArrayList<>();
  private final Map<String, String> fold = new HashMap<>();
  private final List<Long> sent = new ArrayList<>();
  private int versions;
  private long ordinal;

  private Row row(int id) {
    return Row.of(List.of(Integer.toString(id), Integer.toString(++versions)));
  }

  private void write(Row before, Row after) {
    table.remove(before);
    Stream.ofNullable(after).forEach(table::add);
    Operation operation =
        before == null ? Operation.INSERT : after == null ? Operation.DELETE : Operation.UPDATE;
    Change change = new Change(7, operation, before, after, COMMIT, ordinal++, 0, true);
    if (!deferred.hold(TABLE, change, tracker.moveOf(change))) {
      consume(TABLE, change);
    }
  }

  private void consume(Table of, LogItem item) {
    HalfChange half = item instanceof HalfChange one ? one : null;
    Change change = half == null ? (Change) item : half.change();
    if (change.oldRow() != null && (half == null || half.isDeparture())) {
      fold.remove(change.oldRow().text(0));
    }
    if (half == null || !half.isDeparture()) {
      sent.add(change.ordinal());
      Stream.ofNullable(change.newRow()).forEach(row -> fold.put(row.text(0), row.text(1)));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theFoldEqualsTheTableAtEveryKeyThatIsNotDoubted(boolean overflows) {
    int doubts = 0;
    for (int transaction = 0; transaction < 5000; transaction++) {
      deferred.begin(false);
      for (int left = random.nextInt(8); left > 0; left--) {
        Row before =
            table.isEmpty() || random.nextInt(3) == 0
                ? null
                : table.get(random.nextInt(table.size()));
        write(before, before != null && random.nextInt(4) == 0 ? null : row(random.nextInt(5)));
        if (overflows && random.nextInt(3) == 0) {
          deferred.release(this::consume);
        }
      }
      Collections.shuffle(table, random);
      Map<String, String> committed = new HashMap<>();
      for (Row row : List.copyOf(table)) {
        if (committed.putIfAbsent(row.text(0), row.text(1)) != null) {
          write(row, null);
        }
      }
      deferred.release(this::consume);
      committed.forEach(
          (key, version) -> {
            if (doubted.contains(key)) {
              fold.put(key, version);
            }
          });
      assertThat(fold).as("transaction %d", transaction).isEqualTo(committed);
      doubts += doubted.size();
      doubted.clear();
    }
    assertThat(sent.stream().sorted())
        .as("each change once")
        .containsExactlyElementsOf(LongStream.range(0, ordinal).boxed().toList());
    assertThat(doubts).isPositive();
  }

  @Test
  void aShiftNeedsNoTableAndOrdinaryWritesKeepTheirOrder() {
    IntStream.range(0, 1000).forEach(id -> write(null, row(id)));
    deferred.release(this::consume);
    assertThat(sent).isSorted();
    deferred.begin(false);
    doubted.clear();
    Collections.shuffle(table, random);
    List.copyOf(table).forEach(row -> write(row, row(Integer.parseInt(row.text(0)) + 1)));
    deferred.release(this::consume);
    assertThat(fold).hasSize(1000).doesNotContainKey("0");
    assertThat(doubted).isEmpty();
  }
}
