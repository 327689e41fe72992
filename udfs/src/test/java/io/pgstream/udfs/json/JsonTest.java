package io.pgstream.udfs.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest {
  private static final int[] LETTERS = "ab\"\\/\n\t\u0001\u007f{}[],: é€😀".codePoints().toArray();

  private final Random random = new Random(1);

  private String text() {
    int[] points = random.ints(random.nextInt(5), 0, LETTERS.length).map(i -> LETTERS[i]).toArray();
    return new String(points, 0, points.length);
  }

  private Json value(int depth) {
    return switch (random.nextInt(depth == 0 ? 4 : 6)) {
      case 0 -> Json.Null.VALUE;
      case 1 -> new Json.Bool(random.nextBoolean());
      case 2 ->
          new Json.Num(
              BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(20)));
      case 3 -> new Json.Str(text());
      case 4 ->
          new Json.Arr(Stream.generate(() -> value(depth - 1)).limit(random.nextInt(4)).toList());
      default -> {
        Json.Obj object = new Json.Obj();
        IntStream.range(0, random.nextInt(4))
            .forEach(i -> object.fields().put(text(), value(depth - 1)));
        yield object;
      }
    };
  }

  @Test
  void whatIsWrittenReadsBackAndCompactsToTheSameBytes() {
    for (int round = 0; round < 3000; round++) {
      Json value = value(4);
      byte[] spaced = new JsonBuffer().value(value, ", ", ": ").take();
      assertThat(Json.parse(value.compact())).isEqualTo(value);
      assertThat(new JsonBuffer().compact(spaced, 0, spaced.length)).hasToString(value.compact());
      value
          .fields()
          .forEach(
              (name, field) ->
                  assertThat(JsonText.of(spaced).get(name.getBytes(UTF_8)).parse())
                      .isEqualTo(field));
    }
  }

  @Test
  void eachCharacterIsEscapedWhereverItStandsInALongText() {
    for (char letter = 0; letter < 256; letter++) {
      for (int place = 0; place < 18; place++) {
        String text = "a".repeat(place) + letter + "a".repeat(17 - place);
        String alone = new JsonBuffer().string(String.valueOf(letter)).toString();
        assertThat(new JsonBuffer().string(text))
            .hasToString(
                '"'
                    + "a".repeat(place)
                    + alone.substring(1, alone.length() - 1)
                    + "a".repeat(17 - place)
                    + '"');
      }
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -1, Long.MIN_VALUE, Long.MAX_VALUE})
  void aNumberFitsAFullBuffer(long number) {
    assertThat(new JsonBuffer(0).number(number)).hasToString(Long.toString(number));
  }
}
