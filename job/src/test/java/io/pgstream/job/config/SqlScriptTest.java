package io.pgstream.job.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.config.SqlScript.Statement;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlScriptTest {
  private static final String INSERT = "INSERT INTO t SELECT ";

  private static List<Statement> parse(String text) {
    return SqlScript.parse(Path.of("job.sql"), text, Map.of("N", "7", "NAME", "O'Hara"))
        .statements();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ${N}-${N}                | 7-7
          ${MIN:-10}               | 10
          ${N:-10}                 | 7
          ${MIN:--1}               | -1
          ${MIN:-1/2}              | 1/2
          ${MIN:-';'}              | ';'
          ${MIN:-`a` = 'b'}        | `a` = 'b'
          ${N:-a;b}                | 7
          ${N:-a--b} + 1           | 7 + 1
          ${N:-/*} + 1             | 7 + 1
          ${N:-it's "}             | 7
          '${NAME}'                | 'O''Hara'
          '${WHO:-a-b/c;d--e}'     | 'a-b/c;d--e'
          '${WHO:-it''s}'          | 'it''s'
          '${NAME:-it''s}'         | 'O''Hara'
          `${WHO:-a``b}`           | `a``b`
          "${WHO:-a""b}"           | "a""b"
          $${MIN:-10}, '$${N}', a$ | ${MIN:-10}, '${N}', a$
          1 -- ${UNSET}            | 1
          1 /* ${UNSET:- */        | 1
          """)
  void aVariableIsExpandedWhateverItsDefaultHolds(String written, String expected) {
    assertThat(parse(INSERT + written + "\n;\n" + INSERT + "2"))
        .containsExactly(new Statement(1, INSERT + expected), new Statement(3, INSERT + "2"));
  }

  @Test
  void aVariableThatIsNotSetIsReportedAtItsOwnLine() {
    assertThatThrownBy(() -> parse(INSERT + "${N},\n${UNSET}"))
        .hasMessage("job.sql:2: it needs the environment variable UNSET, which is not set.");
  }

  @Test
  void aDefaultWithNoClosingBraceDoesNotSwallowTheNextStatement() {
    assertThatThrownBy(() -> parse("\n" + INSERT + "${N:-10;\n" + INSERT + "${N}"))
        .hasMessage("job.sql:2: the ${N:- that opens here is not closed on its line.");
  }
}
