package io.pgstream.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.config.SqlScript;
import io.pgstream.job.postgres.pgoutput.Pgoutput;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.expression.Expression;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.JsonFields;
import io.pgstream.udfs.json.JsonText;
import io.pgstream.udfs.value.NestedText;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.ToJson;
import io.pgstream.udfs.value.TypeTree;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Our own parsers give a result or a clear error for any input. The inputs are seeded mutations.
 */
class FuzzTest {
  private static final int ROUNDS = 8_000;

  private final Random random = new Random(1);

  /** Returns how many of the inputs were refused. */
  private int fuzz(
      byte[] valid, Class<? extends RuntimeException> refusal, Consumer<byte[]> parser) {
    parser.accept(valid);
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
      byte[] input =
          Arrays.copyOf(
              valid, random.nextInt(4) == 0 ? random.nextInt(valid.length) + 1 : valid.length);
      for (int edits = random.nextInt(3); edits >= 0; edits--) {
        input[random.nextInt(input.length)] =
            random.nextBoolean() ? valid[random.nextInt(valid.length)] : (byte) random.nextInt();
      }
      try {
        parser.accept(input);
      } catch (RuntimeException e) {
        assertThat(e).as(() -> HexFormat.of().formatHex(input)).isInstanceOf(refusal);
        refused++;
      }
    }
    return refused;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "55000040014f000274000000013174000000026162" + "4e000274000000013275",
        "52000040017075626c69630074006600010169640000000017ffffffff",
        "5400000002000000400100004002",
        "4d010000000000000001706773747265616d000000000178"
      })
  void pgoutput(String message) {
    assertThat(
            fuzz(
                HexFormat.of().parseHex(message),
                PgstreamException.class,
                input -> Pgoutput.parse(ByteBuffer.wrap(input), 0)))
        .isBetween(1, ROUNDS - 1);
  }

  @Test
  void compositeAndHstoreText() {
    assertThat(
            fuzz(
                "(1,\"a \"\"b\\\\\",)".getBytes(UTF_8),
                InvalidValueException.class,
                input -> new NestedText(input, 0, input.length).composite(3)))
        .isBetween(1, ROUNDS - 1);
    assertThat(
            fuzz(
                "\"a\"=>\"\\\"\", \"b\"=>NULL".getBytes(UTF_8),
                InvalidValueException.class,
                input -> new NestedText(input, 0, input.length).hstore()))
        .isBetween(1, ROUNDS - 1);
  }

  @Test
  void arrayTextThatIsMalformedIsKeptAsAString() {
    PgType type = new PgType.Array(0, new PgType.Scalar(Oids.TEXT), ',');
    Consumer<byte[]> toValidJson =
        input -> {
          JsonBuffer out = new JsonBuffer();
          ToJson.write(type, input, out);
          Json.parse(out.toString().replace("\\u0000", "\\u0001"));
        };
    assertThat(
            fuzz(
                "[0:1][1:2]={{a,\"b\\\"\"},{NULL,\"\"}}".getBytes(UTF_8),
                InvalidValueException.class,
                toValidJson))
        .isZero();
  }

  /** Where the full parser takes the text, a scan must find the same fields. */
  @Test
  void jsonFields() {
    Consumer<byte[]> compare =
        input -> {
          Json.Obj scanned = new Json.Obj();
          Json parsed;
          try {
            parsed = Json.parse(new String(input, UTF_8));
          } catch (InvalidValueException e) {
            JsonText.of(input).get(new byte[0]);
            return;
          }
          for (JsonFields fields = JsonText.of(input).fields(); fields.next(); ) {
            scanned.fields().put(fields.name().parse().text(), fields.value().parse());
          }
          assertThat(scanned.fields()).isEqualTo(parsed.fields());
        };
    String object =
        "{ \"a\\\"\" : [1, {\"}\": \"\\\\\"}], \"b\":10.50,\"ö\":\"x\", \"b\": 1e2 , \"\\u0063\":{ },\"d\":null}";
    assertThat(fuzz(object.getBytes(UTF_8), InvalidValueException.class, compare))
        .isBetween(1, ROUNDS - 1);
  }

  /** A tree and what Postgres makes of it: a number, "null", or an error. */
  private record Tree(String json, String result) {
    static final String OVERFLOW = "integer out of range";
    static final String BY_ZERO = "division by zero";

    boolean fails() {
      return result.equals(OVERFLOW) || result.equals(BY_ZERO);
    }
  }

  private static final List<String> OPERATORS = List.of("int4pl", "int4mi", "int4mul", "int4div");

  /** Its leaves are the columns of a row, so that nothing is worked out before the row comes. */
  private Tree tree(int depth, List<String> row) {
    if (depth == 0 || random.nextInt(5) == 0) {
      int column = random.nextInt(row.size());
      return new Tree(
          "{\"node\": \"FIELDSELECT\", \"name\": \"c"
              + column
              + "\", \"resulttype\": 23, \"arg\": {\"node\": \"PARAM\", \"paramid\": 1}}",
          String.valueOf(row.get(column)));
    }
    Tree left = tree(depth - 1, row);
    Tree right = tree(depth - 1, row);
    String arguments = ", \"args\": [" + left.json + ", " + right.json + "]}";
    int operator = random.nextInt(OPERATORS.size() + 1);
    if (operator == OPERATORS.size()) {
      return new Tree(
          "{\"node\": \"COALESCEEXPR\", \"coalescetype\": 23" + arguments,
          left.result.equals("null") ? right.result : left.result);
    }
    return new Tree(
        "{\"node\": \"OPEXPR\", \"opresulttype\": 23, \"opfuncid\": " + operator + arguments,
        apply(operator, left, right));
  }

  private static String apply(int operator, Tree left, Tree right) {
    if (left.fails() || right.fails()) {
      return left.fails() ? left.result : right.result;
    } else if (left.result.equals("null") || right.result.equals("null")) {
      return "null";
    }
    long a = Long.parseLong(left.result);
    long b = Long.parseLong(right.result);
    if (operator == 3 && b == 0) {
      return Tree.BY_ZERO;
    }
    long exact =
        switch (operator) {
          case 0 -> a + b;
          case 1 -> a - b;
          case 2 -> a * b;
          default -> a / b;
        };
    return exact == (int) exact ? Long.toString(exact) : Tree.OVERFLOW;
  }

  /**
   * The evaluator turns any fault of its own into a refusal, so each result is compared, errors
   * too.
   */
  @Test
  void expressionTrees() {
    List<String> row = Arrays.asList("0", "-1", "7", "46341", "2147483647", "-2147483648", null);
    Table table =
        new Table(
            1,
            "public",
            "t",
            IntStream.range(0, row.size())
                .mapToObj(i -> new Column("c" + i, Oids.INT4, -1))
                .toList(),
            "{}",
            "{}");
    Change change =
        new Change(1, Operation.INSERT, null, Row.of(row), new Commit(0, 0, 0, 0), 0, 0, true);
    String functions =
        IntStream.range(0, OPERATORS.size())
            .mapToObj(
                i ->
                    "\""
                        + i
                        + "\": {\"name\": \""
                        + OPERATORS.get(i)
                        + "\", \"strict\": true, \"immutable\": true}")
            .collect(joining(",", "{", "}"));
    Set<String> seen = new HashSet<>();
    for (int round = 0; round < ROUNDS / 4; round++) {
      Tree tree = tree(3, row);
      String result;
      try {
        result =
            Expression.bind(
                    Json.parse(
                        "{\"server\": 15, \"functions\": "
                            + functions
                            + ", \"tree\": "
                            + tree.json
                            + "}"),
                    table,
                    new TypeTree(Map.of()))
                .write(change, new JsonBuffer())
                .toString();
      } catch (InvalidValueException e) {
        result = e.getMessage();
      }
      assertThat(result).as(tree.json).isEqualTo(tree.result);
      seen.add(result);
    }
    assertThat(seen).contains("null", Tree.OVERFLOW, Tree.BY_ZERO).hasSizeGreaterThan(50);
  }

  @Test
  void sqlScripts(@TempDir Path folder) {
    String script =
        "SET 'a' = 'b''c'; -- x;\nEXECUTE STATEMENT SET BEGIN /* ; */ INSERT INTO `t` SELECT '${A:-;}', ${B}; END;";
    Path file = folder.resolve("s.sql");
    Consumer<byte[]> read =
        input -> {
          try {
            SqlScript.read(Files.write(file, input), Map.of("B", "1"));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    assertThat(fuzz(script.getBytes(UTF_8), PgstreamException.class, read))
        .isBetween(1, ROUNDS - 1);
  }
}
