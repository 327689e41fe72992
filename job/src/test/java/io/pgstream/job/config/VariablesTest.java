package io.pgstream.job.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VariablesTest {
  private static final Map<String, String> ENVIRONMENT =
      Map.of("A", "a", "EMPTY", "", "NESTED", "${A} $${A} ${NESTED}");

  /** Brackets show what went through the caller's escaping. */
  private static String expand(String text) {
    return Variables.expand(text, ENVIRONMENT, value -> "[" + value + "]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ${A}${A}            | [a][a]
          ${A:-b}             | [a]
          ${EMPTY:-b}         | []
          ${UNSET:-b:-c}      | b:-c
          x${UNSET:-}         | x
          ${NESTED}           | [${A} $${A} ${NESTED}]
          ${UNSET:-${A}}      | ${A}
          ${UNSET:-${1} $${A} | ${1 ${A}
          ${UNSET:-$${A}}     | ${A}
          $${A} ${A}          | ${A} [a]
          $$${A}              | $${A}
          $${x ${A}           | ${x [a]
          ${A} $${            | [a] ${
          $$ $A ${A           | $$ $A ${A
          ${} ${1} ${a.b:-c}  | ${} ${1} ${a.b:-c}
          ${file:${A}/secret} | ${file:[a]/secret}
          pa${ss ${A}         | pa${ss [a]
          """)
  void onlyReferencesAndEscapesAreReplaced(String text, String expected) {
    assertThat(expand(text)).isEqualTo(expected);
  }

  @Test
  void aVariableThatIsNotSetIsNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> expand("${A} ${UNSET}"))
        .withMessage("needs the environment variable UNSET, which is not set");
  }
}
