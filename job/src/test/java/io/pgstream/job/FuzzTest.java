package io.pgstream.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.config.SqlScript;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.pgoutput.Pgoutput;
import io.pgstream.udfs.change.Change;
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
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Our own parsers give a result or a clear error for any input. The inputs are seeded mutations.
 */
class FuzzTest {
  private static final int ROUNDS = 20_000;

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

  @Test
  void expressionTrees() {
    String compiled =
        """
        {"server": 15, "functions": {"177": {"name": "int4pl", "strict": true, "immutable": true}},
         "tree": {"node": "OPEXPR", "opfuncid": 177, "opresulttype": 23, "args": [
           {"node": "CONST", "consttype": 23, "constvalue": "1 0 0 0 0 0 0 0"},
           {"node": "COALESCEEXPR", "coalescetype": 23, "args": [{"node": "CONST", "consttype": 23, "constvalue": "2 0 0 0 0 0 0 0"}]}]}}
        """;
    Table table = new Table(1, "public", "t", List.of(), "{}", "{}");
    Change change =
        new Change(
            1, Operation.INSERT, null, Row.of(List.of()), new Commit(0, 0, 0, 0), 0, 0, true);
    Consumer<byte[]> evaluate =
        input ->
            Expression.bind(Json.parse(new String(input, UTF_8)), table, new TypeTree(Map.of()))
                .write(change, new JsonBuffer());
    assertThat(fuzz(compiled.getBytes(UTF_8), InvalidValueException.class, evaluate))
        .isBetween(1, ROUNDS - 1);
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
