package io.pgstream.udfs.select;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Row;
import java.util.List;
import java.util.TreeSet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On a table {@code t (id int primary key, v text)}. */
class SelectTest {
  private static final Row ROW = Row.of(List.of("1", "héllo"));

  /**
   * @param subscription its fields, as a definition has them
   */
  private static Table table(String subscription) {
    String definition =
        "{'version': 2, 'key': ['id'], 'subscriptions': [{'operation': 'ALL', "
            + subscription
            + "}]}";
    return new Table(
        7,
        "public",
        "t",
        List.of(new Column("id", Oids.INT4, -1), new Column("v", Oids.TEXT, -1)),
        definition.replace('\'', '"'),
        "{}");
  }

  private static Change change(Operation operation, Row row, boolean hasAllValues) {
    return new Change(7, operation, row, row, new Commit(0, 0, 0, 0), 0, 0, hasAllValues);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "'operation': 'ALL'         | UPDATE   | true  | false | Wanted",
        "'operation': 'ALL'         | TRUNCATE | true  | false | Skipped",
        "'operation': 'TRUNCATE'    | TRUNCATE | true  | false | Wanted",
        "'operation': 'INSERT'      | DELETE   | true  | false | Skipped",
        "'operation': 'ALL'         | UPDATE   | false | false | MISSING_VALUE",
        "'replica_identity': 'keep' | UPDATE   | false | false | Wanted",
        "'columns': ['v']           | INSERT   | true  | true  | INVALID_VALUE",
        "'columns': ['id']          | INSERT   | true  | true  | Wanted",
        "'expressions': [{'field': 'when_clause', 'broken': 'gone'}] | INSERT | true | false | EXPRESSION"
      })
  void aChangeIs(
      String subscription,
      Operation operation,
      boolean hasAllValues,
      boolean isGarbled,
      String expected) {
    Table table = table(subscription);
    Definition definition = Definition.of(table);
    Row row = isGarbled ? new Row(ROW.bytes(), ROW.bounds(), List.of(1), false, null) : ROW;
    Selection selection =
        new Selector(table, definition.types(), definition.subscriptions().get(0), List.of("id"))
            .select(change(operation, row, hasAllValues));
    assertThat(
            selection instanceof Selection.Failed failed
                ? failed.failure().code().name()
                : selection.getClass().getSimpleName())
        .isEqualTo(expected);
  }

  /** A mask fits only text, so on {@code id} it excludes the column. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "'v': null             | 1 |       | [id]    | [id]",
        "'v': {'stars': 3}     | 1 | ***   | [id, v] | [id]",
        "'v': {'truncate': 2}  | 1 | hé    | [id, v] | [id]",
        "'v': {'truncate': 99} | 1 | héllo | [id, v] | [id]",
        "'id': {'stars': 3}    |   | héllo | [v]     | []"
      })
  void aSecretIsTakenOutOfTheRowsAndTheKey(
      String hidden, String id, String v, String columns, String key) {
    Table table =
        table(
            "'secrets': {'hidden': {"
                + hidden
                + "}, 'columns': [{'name': 'id', 'number': 1}, {'name': 'v', 'number': 2}]}");
    Definition definition = Definition.of(table);
    Redaction redaction = new Redaction(table, definition, definition.subscriptions().get(0));
    Change sent = redaction.of(change(Operation.UPDATE, ROW, true));
    assertThat(List.of(sent.oldRow(), sent.newRow()))
        .extracting(row -> row.text(0), row -> row.text(1))
        .containsOnly(tuple(id, v));
    assertThat(new TreeSet<>(redaction.subscription().columns())).hasToString(columns);
    assertThat(redaction.definition().primaryKey()).hasToString(key);
  }
}
