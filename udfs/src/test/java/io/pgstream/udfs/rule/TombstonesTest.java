package io.pgstream.udfs.rule;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.event.Event;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.RowLimit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Where the format row removes a row of {@code t (id int primary key, v text)}, under both
 * captures.
 */
class TombstonesTest {
  private static final StreamSettings SETTINGS = StreamSettings.ofTopic("t");
  private static final Commit COMMIT = new Commit(255, 5000, 9, 0);

  /** Each as its topic, its key's id, and what it is. */
  private static String summary(List<Event> events) {
    return events.stream()
        .map(
            event ->
                event.topic()
                    + "/"
                    + Json.ofRecord(event.key()).get("id").text()
                    + " "
                    + (event.failure() != null
                        ? event.codedFailure().code().text()
                        : event.value() == null ? "tombstone" : "row"))
        .collect(Collectors.joining("; "));
  }

  private static List<Event> fromTheLog(String brokenField, Change change) {
    String expressions =
        brokenField == null
            ? ""
            : "{\"field\": \"%1$s\", \"label\": \"%1$s\", \"path\": [\"x\"], \"broken\": \"gone\"}"
                .formatted(brokenField);
    String definition =
        """
        {"version": 2, "key": ["id"], "subscriptions": [
          {"id": "s", "key": "k", "operation": "ALL", "format": "row", "expressions": [%s]}]}
        """
            .formatted(expressions);
    List<Column> columns = List.of(new Column("id", Oids.INT4, -1), new Column("v", Oids.TEXT, -1));
    return Rule.compile(new Table(7, "public", "t", columns, definition, "{}"), SETTINGS)
        .get(0)
        .events(change);
  }

  private static Change change(Operation operation, Row before, Row after) {
    return new Change(7, operation, before, after, COMMIT, 1, 200, true);
  }

  private static Row row(String id) {
    return id == null ? null : Row.of(List.of(id, "v"));
  }

  @ParameterizedTest
  @CsvSource({
    "INSERT,  , 1,                   , t/1 row",
    "UPDATE, 1, 1,                   , t/1 row",
    "UPDATE, 1, 2,                   , t/1 tombstone; t/2 row",
    "DELETE, 1,  ,                   , t/1 tombstone",
    "TRUNCATE, ,  ,                  , t/null no_tombstone",
    "UPDATE, 1, 1, when_clause       , t/1 expression",
    "UPDATE, 1, 2, when_clause       , t/1 tombstone; t/2 expression",
    "UPDATE, 1, 2, payload_extensions, t/1 tombstone; t/2 expression",
    "UPDATE, 1, 2, payload_expression, t/1 tombstone; t/2 expression",
    "DELETE, 1,  , when_clause       , t/1 tombstone"
  })
  void fromTheLog(Operation operation, String before, String after, String broken, String sent) {
    assertThat(summary(fromTheLog(broken, change(operation, row(before), row(after)))))
        .isEqualTo(sent);
  }

  @Test
  void aRowThatIsTooLargeStillLeavesItsOldKey() {
    assertThat(summary(fromTheLog(null, change(Operation.UPDATE, row("1"), row("2").omitting(1)))))
        .isEqualTo("t/1 tombstone; t/2 large_value");
  }

  private static List<Event> captured(Map<String, String> columns) {
    return Rule.compile(OutboxRow.TABLE, SETTINGS)
        .get(0)
        .events(change(Operation.INSERT, null, OutboxRow.of(columns::get)));
  }

  private static Map<String, String> stored(String operation, String facts, String payload) {
    String schema =
        "{'format':'row','key':[['id',1,23,-1]],'columns':[['id',1,23,-1],['v',2,25,-1]]}"
            .replace("'", "\\\"");
    return new HashMap<>(
        Map.of(
            "id",
            "e",
            "subscription",
            "k",
            "operation",
            operation,
            "row_key",
            "{\"id\" : 2}",
            "payload",
            payload.replace('\'', '"'),
            "metadata",
            ("{'pgstream-change': {'schema': '"
                    + schema
                    + "', 'table': ['public', 't'], 'time': 5"
                    + facts
                    + "}}")
                .replace('\'', '"')));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "INSERT |   |                                             | t/2 row",
        "UPDATE |   | , 'former': {}                              | t/2 row",
        "UPDATE | 1 | , 'former': {}                              | t/1 tombstone; t/2 row",
        "UPDATE |   | , 'former': {'topic': 'a'}                  | a/2 tombstone; t/2 row",
        "UPDATE |   | , 'former': {}, 'is_wanted': false          | t/2 tombstone",
        "DELETE |   | , 'former': {'headers': 5}, 'is_wanted': false | ``",
        "DELETE |   | , 'former': {}, 'is_wanted': false          | t/2 tombstone",
        "UPDATE |   | , 'former': {}, 'code': 'expression'        | t/2 expression",
        "UPDATE | 1 | , 'former': {}, 'code': 'expression'        | t/1 tombstone; t/2 expression",
        "UPDATE |   | , 'former': {}, 'code': 'expression', 'is_placed': false | t/2 tombstone; t/2 expression"
      })
  void fromATrigger(String operation, String oldId, String facts, String sent) {
    Map<String, String> row =
        stored(operation, requireNonNullElse(facts, ""), "{'new': {'v': 'b', 'id': 2}}");
    row.put("old_key", oldId == null ? null : "{\"id\" : " + oldId + "}");
    row.put("failure", sent.contains("expression") ? "when_clause: gone" : null);
    assertThat(summary(captured(row))).isEqualTo(sent);
  }

  @Test
  void aCapturedRowWhoseHeadersAreTooLargeStillLeavesItsOldKey() {
    Map<String, String> row = stored("UPDATE", ", 'former': {}", "{'new': {'id': 2}}");
    row.put("old_key", "{\"id\" : 1}");
    row.compute(
        "metadata",
        (name, small) ->
            "{\"headers\": {\"h\": \""
                + "x".repeat(RowLimit.METADATA_BYTES)
                + "\"}, "
                + small.substring(1));
    assertThat(summary(captured(row))).isEqualTo("t/1 tombstone; t/2 large_value");
  }

  @Test
  void aCapturedRowKeepsAColumnThatItsTriggerDidNotKnow() {
    assertThat(
            captured(
                stored("INSERT", "", "{'new': {'w': [1, 2], 'id': 2}, 'extensions': {'x': null}}")))
        .singleElement()
        .extracting(event -> new String(event.value(), UTF_8))
        .isEqualTo("{\"id\":2,\"w\":[1,2],\"x\":null}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "UPSERT | ``",
        "INSERT | , 'table': []",
        "INSERT | , 'time': 1e99",
        "INSERT | , 'schema': 'no JSON'",
        "INSERT | , 'schema': {'format': 'unknown'}",
        "INSERT | , 'schema': {'format': 'debezium'}",
        "INSERT | , 'schema': {'format': 'row', 'columns': [['id']]}",
        "INSERT | , 'schema': {'format': 'row', 'columns': [['a', 1, 1, 1], ['a', 1, 1, 1]]}"
      })
  void aForgedChangeIsADeadLetter(String operation, String facts) {
    assertThat(summary(captured(stored(operation, facts, "{'new': {'id': 2}}"))))
        .isEqualTo("t/2 invalid_value");
  }
}
