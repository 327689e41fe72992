package io.pgstream.local;

import static org.apache.flink.table.data.StringData.fromString;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Servers;
import io.pgstream.udfs.functions.ChangedFunction;
import io.pgstream.udfs.functions.ColumnsFunction;
import io.pgstream.udfs.functions.ExtendFunction;
import java.util.List;
import org.apache.flink.table.data.StringData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The SQL functions edit text. Postgres says what the same edit of a jsonb gives. */
class FunctionsIT {
  @AutoClose
  final Database postgres = Database.openAsApplication(Servers.POSTGRES.config("postgres"));

  private void assertSame(StringData given, String envelope, String edit) {
    assertThat(postgres.text("select ?::jsonb", given.toString()))
        .isEqualTo(postgres.text("select " + edit + " from (select ?::jsonb) given (e)", envelope));
  }

  @Test
  void whatIsNoObjectStaysAndWhatJsonbCannotHoldIsCompared() {
    assertThat(new ExtendFunction().eval(fromString("[1]"), "a", 2)).hasToString("[1]");
    assertThat(
            new ChangedFunction()
                .eval(fromString("{\"new\":{\"a\":1e999999},\"old\":{\"a\":1}}"), fromString("a")))
        .isTrue();
  }

  @Test
  void nestedExtensionsMergeAndForgetTheLastEnvelope() {
    ExtendFunction extend = new ExtendFunction();
    StringData first = extend.eval(fromString("{\"\\u0061\":0}"), "b.c", 1);
    assertThat(extend.eval(extend.eval(first, "b.d", 2), "a", 3))
        .hasToString("{\"\\u0061\":3,\"b\":{\"c\":1,\"d\":2}}");
    assertThat(extend.eval(extend.eval(fromString("{}"), "e", 4), "e", 5)).hasToString("{\"e\":5}");
    assertThat(extend.eval(first, "b", 6)).hasToString("{\"\\u0061\":0,\"b\":6}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"new\":{\"a\":1,\"b\":\"x\"},\"old\":{\"a\":1.0,\"b\":\"y\"}}",
        " { \"old\" : { } , \"new\" : { \"b\" : [\"}\\\\\", {\"b\": 2}] } , \"x\" : 5 }\n",
        "{\"new\":{\"b\":\"first\",\"\\u0062\":\"second\",\"a\":{\"q\":1,\"p\":2}},\"old\":{\"a\":{\"p\":2,\"q\":1}}}",
        "{\"x\":{\"y\":0,\"z\":\"ö\"},\"new\":{},\"old\":{\"b\":true}}"
      })
  void theyAgreeWithJsonb(String envelope) {
    StringData text = fromString(envelope);
    StringData masked = new ExtendFunction().eval(text, "new.b", "\"*\"");
    assertSame(masked, envelope, "jsonb_set(e, '{new,b}', to_jsonb('\"*\"'::text))");
    assertThat(masked.toString()).doesNotContain("first");
    assertSame(
        new ExtendFunction().eval(text, "x.y", 7),
        envelope,
        "e || jsonb_build_object('x', case jsonb_typeof(e->'x') when 'object' then e->'x' else '{}' end || '{\"y\": 7}')");
    assertSame(
        new ColumnsFunction().eval(text, new String[] {"b", "c"}),
        envelope,
        "e #- '{new,a}' #- '{old,a}'");
    for (String column : List.of("a", "b")) {
      assertThat(new ChangedFunction().eval(text, fromString(column)))
          .isEqualTo(
              postgres.is(
                  "select e->'new'->? is distinct from e->'old'->? from (select ?::jsonb) given (e)",
                  column,
                  column,
                  envelope));
    }
  }
}
