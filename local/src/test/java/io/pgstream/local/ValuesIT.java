package io.pgstream.local;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.RandomValues;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.TestStream;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every value is what to_jsonb gives. */
class ValuesIT {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int ROWS = Integer.getInteger("rows", 120);

  @AutoClose final TestStream stream = TestStream.installed();

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void randomRowsOfEveryTypeEqualToJsonb(String capture) {
    assertThat(TimeZone.getDefault().getRawOffset()).isNotZero();
    assertThat(Locale.getDefault().getLanguage()).isNotEqualTo("en");
    RandomValues random = new RandomValues(SEED);
    List<String> types = random.types();
    stream.sql(RandomValues.TYPES);
    stream.sql(
        IntStream.range(0, types.size())
            .mapToObj(i -> "c" + i + " " + types.get(i))
            .collect(joining(", ", "create table t (id int primary key, ", ")")));
    String odd =
        "set timezone = 'America/St_Johns'; set datestyle = 'ISO, DMY'; set intervalstyle = iso_8601; set extra_float_digits = -3; set bytea_output = escape";
    stream.sql(
        odd.replace("set ", "alter database " + stream.name + " set ")
            .replace("ISO, DMY", "German"));
    stream.subscribe("t", "capture", capture).flink("parallelism.default", 2).start();

    Database writer = stream.connect();
    writer.script(odd);
    for (int id = 0; id < ROWS; id++) {
      writer.script(
          types.stream()
              .map(random::value)
              .collect(joining(", ", "insert into t values (" + id + ", ", ")")));
    }
    writer.script("update t set id = id");

    List<Received> events = stream.events();
    assertThat(events).hasSize(2 * ROWS);
    for (Received event : events) {
      assertThat(differences(event.get("new.id"), event.value(), "new"))
          .as("seed " + SEED)
          .isEmpty();
      if (event.get("tg_op").equals("UPDATE")) {
        assertThat(differences(event.get("new.id"), event.value(), "old"))
            .as("seed " + SEED)
            .isEmpty();
      }
    }
  }

  /** Compares as text, since jsonb's own equality takes 1.0 for 1.00. */
  private List<String> differences(String id, String envelope, String side) {
    return stream.texts(
        """
        select format('%s: %s, but Postgres has %s', key, got.value, wanted.value)
        from (select key, value from t, jsonb_each(to_jsonb(t)) where id = ?::int) wanted
        full join jsonb_each(?::jsonb -> ?) got using (key)
        where got.value::text is distinct from regexp_replace(wanted.value::text, '(T[0-9:.]+)\\+00:00', '\\1Z', 'g')
        """,
        id, envelope, side);
  }

  @Test
  void numbersAreWrittenDigitForDigit() {
    stream
        .sql("create table t (a float8, b float8, c real, d numeric, e json, f text)")
        .subscribe("t")
        .start();
    stream.sql(
        "insert into t values (1e20, 1.5e-7, '-0', 1.500, '[1E2, {\"a\":1,\"a\":2.0}]', '10:30:00+00:00')");
    assertThat(stream.event().value())
        .contains(
            "{\"a\":100000000000000000000,\"b\":0.00000015,\"c\":0,\"d\":1.500,\"e\":[100,{\"a\":2.0}],\"f\":\"10:30:00+00:00\"}");
  }

  @Test
  void jsonThatJsonbCannotHoldIsKept() {
    stream.sql("create table t (doc json)").subscribe("t").start();
    stream.sql("insert into t values ('[ \"\\u0000\", 1e999999 ]')");
    assertThat(stream.event().value()).contains("{\"doc\":[\"\\u0000\",1e999999]}");
  }
}
