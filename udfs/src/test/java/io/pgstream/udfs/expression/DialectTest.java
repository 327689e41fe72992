package io.pgstream.udfs.expression;

import static io.pgstream.udfs.expression.Trees.bind;
import static io.pgstream.udfs.expression.Trees.call;
import static io.pgstream.udfs.expression.Trees.integer;
import static io.pgstream.udfs.expression.Trees.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.udfs.value.Oids;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DialectTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"server": 15, "right_overflows": true}  | abc
          {"server": 15, "right_overflows": false} | ''
          {"server": 15}                           | ''
          """)
  void rightOverflowsOnlyIfTheServerSaidThatItDoes(String server, String expected) {
    Node tree = call("right", Oids.TEXT, text("abc"), integer(Integer.MIN_VALUE));
    assertThat(bind(tree, server).evaluate(new Frame())).isEqualTo(expected);
  }
}
