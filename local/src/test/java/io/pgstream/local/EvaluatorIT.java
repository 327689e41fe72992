package io.pgstream.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.PgstreamException;
import io.pgstream.local.fixture.RandomExpressions;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.expression.Expression;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.NestedText;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.TypeTree;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The evaluator against Postgres: the same value, digit for digit, or an error from both. */
class EvaluatorIT {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int CASES = Integer.getInteger("cases", 6_000);
  private static final int ROWS = 25;

  @AutoClose static final TestStream STREAM = TestStream.installed();
  private static final RandomExpressions RANDOM = new RandomExpressions(SEED);
  private static final List<Change> CHANGES = new ArrayList<>();
  private static Table table;

  private final List<String> differences = new ArrayList<>();
  private int cases;
  private int errors;
  private int onTriggers;

  @BeforeAll
  static void createRows() {
    List<String> types = RandomExpressions.types();
    STREAM.sql(RandomExpressions.TYPES + "set jit = off; set plan_cache_mode = force_generic_plan");
    STREAM.sql(
        types.stream()
            .map(type -> RandomExpressions.column(type) + " " + type)
            .collect(joining(", ", "create table t (", ")")));
    STREAM.sql("create table cases (id serial, n t, o t, op text)").subscribe("t");
    for (int i = 0; i < ROWS; i++) {
      String row = types.stream().map(RANDOM::literal).collect(joining(", ", "row(", ")::t"));
      String other =
          i == 2 ? row : types.stream().map(RANDOM::literal).collect(joining(", ", "row(", ")::t"));
      Operation operation =
          i == 0 ? Operation.INSERT : i == 1 ? Operation.DELETE : Operation.UPDATE;
      STREAM.sql(
          "insert into cases (n, o, op) values ("
              + (i == 1 ? "null" : row)
              + ", "
              + (i == 0 ? "null" : other)
              + ", '"
              + operation
              + "')");
      CHANGES.add(
          new Change(
              0,
              operation,
              i == 0 ? null : row("o", i),
              i == 1 ? null : row("n", i),
              new Commit(0, 0, 0, 0),
              0,
              0,
              true));
    }
    List<Column> columns =
        STREAM
            .database()
            .list(
                row -> new Column(row.getString(1), row.getInt(2), -1),
                "select attname, atttypid from pgstream.columns('t'::regclass)");
    table = new Table(0, "public", "t", columns, "{}", "{}");
  }

  private static Row row(String side, int index) {
    String text = STREAM.text("select " + side + "::text from cases where id = ?", index + 1);
    byte[] bytes = text.getBytes(UTF_8);
    return Row.of(
        new NestedText(bytes, 0, bytes.length)
            .composite(RandomExpressions.types().size()).stream()
                .map(field -> field == null ? null : new String(field, UTF_8))
                .toList());
  }

  @Test
  void randomExpressionsGiveWhatPostgresGives() {
    int expressions = 0;
    while (cases < CASES) {
      RandomExpressions.Typed expression = RANDOM.next();
      expressions += compare(expression.sql(), expression.type()) ? 1 : 0;
    }
    System.out.printf(
        Locale.ROOT,
        "seed %d: %d cases, %d of them errors; %d of %d expressions need a trigger%n",
        SEED,
        cases,
        errors,
        onTriggers,
        expressions);
    assertThat(differences.stream().limit(15)).as("seed " + SEED).isEmpty();
    assertThat(errors).isBetween(cases / 100, cases / 2);
    assertThat(onTriggers).as("nine in ten are read from the log").isLessThan(expressions / 10);
  }

  @Test
  void everyFunctionThatPostgresHandsOverIsKnownAndRight() {
    List<String> signatures =
        STREAM.texts(
            """
            select s from (select pgstream.signature(oid), prorettype from pg_proc where oid < 16384) p (s, t), pgstream.known_functions() k
            where k.argument is null and s ~ ('^(' || k.signature || ')$') order by s
            """);
    for (String signature : signatures) {
      List<String> parts = List.of(signature.replace(",_text", ",text[]").split("[(,)]"));
      List<String> arguments = parts.subList(1, parts.size());
      if (RandomExpressions.types().containsAll(arguments)) {
        boolean variadic = signature.matches("jsonb_(delete|extract_path.*)\\(jsonb,_text\\)");
        String call =
            RANDOM
                .call('"' + parts.get(0) + '"', arguments)
                .replace(", ", variadic ? ", variadic " : ", ");
        assertThat(
                compare(
                    call,
                    STREAM.text(
                        "select pg_typeof("
                            + call
                            + ") from (select) one left join (t new cross join t old) on true")))
            .as(call)
            .isTrue();
      }
    }
    assertThat(differences.stream().limit(15)).isEmpty();
    assertThat(onTriggers).isZero();
    assertThat(cases).isGreaterThan(300 * ROWS);
  }

  /**
   * Text that is nearly an expression, through Postgres's parser, our check of its tree, and the
   * evaluator.
   */
  @Test
  void mangledExpressionsAreRefusedInWordsOrGiveWhatPostgresGives() {
    Random random = new Random(SEED);
    List<String> scraps =
        List.of(
            "(", ")", "'", "\"", ",", ";", "--", "/*", "$$", "\\", "{", "}", ":", "[", " ", "ö",
            "::", "-", "0");
    int accepted = 0;
    for (int round = 0; round < 400; round++) {
      StringBuilder sql = new StringBuilder(RANDOM.next().sql());
      int place = sql.offsetByCodePoints(0, random.nextInt(sql.codePointCount(0, sql.length())));
      sql.insert(place, scraps.get(random.nextInt(scraps.size())));
      String type;
      try {
        STREAM
            .database()
            .text(
                "select pgstream.compile(s, false, ?) from pgstream.subscriptions s",
                sql.toString());
        type =
            STREAM
                .database()
                .list(
                    row -> row.getString(1),
                    "select pg_typeof(("
                        + sql.toString().replace("?", "??")
                        + "\n)) from (select 'x'::text tg_op, 't'::text tg_table_name) one left join (t new cross join t old) on true")
                .get(0);
      } catch (PgstreamException e) {
        // Syntax, data, or an unknown name or feature: never an internal error or a lost session.
        assertThat(((SQLException) e.getCause()).getSQLState())
            .as(sql + ": " + e.getMessage())
            .matches("(42|22|0A|3F).*");
        continue;
      }
      accepted += compare(sql + "\n", type) ? 1 : 0;
    }
    assertThat(differences).isEmpty();
    assertThat(accepted).isBetween(10, 390);
  }

  /** Returns false if the expression is refused, as one is whose constants alone raise an error. */
  private boolean compare(String sql, String type) {
    Json compiled;
    try {
      compiled =
          Json.parse(
              STREAM
                  .database()
                  .text("select pgstream.compile(s, false, ?) from pgstream.subscriptions s", sql));
    } catch (PgstreamException e) {
      assertThat(((SQLException) e.getCause()).getSQLState())
          .as(sql + ": " + e.getMessage())
          .matches("22...|2202E|0A000|42725");
      return false;
    }
    if (!compiled.get("obstacle").isNull()) {
      onTriggers++;
      return true;
    }
    String types =
        STREAM.text(
            "select pgstream.describe_types(translate(?, '[]', '{}')::oid[] || (select reltype from pg_class where relname = 't'))",
            compiled.get("types").compact());
    Expression expression =
        Expression.bind(compiled, table, new TypeTree(Json.parse(types).fields()));
    List<String> expected = fromPostgres(sql);
    for (int i = 0; i < ROWS; i++) {
      String wanted = expected.get(i);
      String got;
      try {
        got = Json.parse(expression.write(CHANGES.get(i), new JsonBuffer()).toString()).compact();
      } catch (InvalidValueException e) {
        got = "ERROR " + e.getMessage();
      } catch (RuntimeException e) {
        throw new AssertionError(sql, e);
      }
      boolean raised = wanted.startsWith("ERROR");
      wanted =
          raised
              ? wanted
              : Json.parse(
                      type.matches("timestamp(tz| with time zone).*|spot")
                          ? wanted.replace("+00:00", "Z")
                          : wanted)
                  .compact();
      cases++;
      errors += raised ? 1 : 0;
      if (raised ? !got.startsWith("ERROR") : !got.equals(wanted)) {
        differences.add("\n" + sql + "\n  row " + i + ": Postgres " + wanted + ", pgstream " + got);
        break;
      }
    }
    return true;
  }

  /** Evaluates the author's own text as a trigger would. */
  private static List<String> fromPostgres(String sql) {
    STREAM
        .database()
        .script(
            "create or replace function oracle(new t, old t, tg_op text, tg_table_name text) returns text language plpgsql as $body$ begin "
                + "return coalesce(to_jsonb(coalesce(("
                + sql
                + "))), 'null'); exception when others then return 'ERROR ' || sqlerrm; end $body$");
    return STREAM.texts("select oracle(n, o, op, 't') from cases order by id");
  }
}
