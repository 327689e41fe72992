package io.pgstream.udfs.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.rule.Rule;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Row;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * Each format writes the changes of {@code t (id int primary key, v text)}, and reads them back.
 */
class FormatsTest {
  private static final StreamSettings SETTINGS = StreamSettings.ofTopic("events");
  static final List<Format> FORMATS = Formats.ALL;

  private static Event event(Format format, Operation operation) {
    String definition =
        """
        {"version": 2, "key": ["id"], "types": {"23": {"name": "int4"}, "25": {"name": "text"}},
         "subscriptions": [{"id": "s", "key": "k", "operation": "ALL", "format": "%s"}]}
        """
            .formatted(format.name());
    Table table =
        new Table(
            7,
            "public",
            "t",
            List.of(new Column("id", Oids.INT4, -1), new Column("v", Oids.TEXT, -1)),
            definition,
            "{}");
    Row before = operation == Operation.INSERT ? null : Row.of(List.of("1", "a"));
    Row after = operation == Operation.DELETE ? null : Row.of(List.of("1", "b"));
    return Rule.compile(table, SETTINGS)
        .get(0)
        .events(new Change(7, operation, before, after, new Commit(1, 5000, 1, 0), 0, 1, true))
        .get(0);
  }

  private static String summary(DecodedRecord record) {
    return String.join(
            " ",
            String.valueOf(record.operation()),
            String.valueOf(record.table()),
            record.before().compact(),
            record.after().compact(),
            "" + record.millis())
        .replace("\"", "");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "pgstream | INSERT | INSERT public.t null {id:1,v:b} 5",
        "pgstream | UPDATE | UPDATE public.t {id:1,v:a} {id:1,v:b} 5",
        "pgstream | DELETE | DELETE public.t {id:1,v:a} null 5",
        "debezium | INSERT | INSERT public.t null {id:1,v:b} 5",
        "debezium | UPDATE | UPDATE public.t {id:1,v:a} {id:1,v:b} 5",
        "debezium | DELETE | DELETE public.t {id:1,v:a} null 5",
        "row      | INSERT | null null null {id:1,v:b} 9",
        "row      | UPDATE | null null null {id:1,v:b} 9",
        "row      | DELETE | null null null null 9"
      })
  void aRecordSaysWhatItsFormatCanOfItsChange(String format, Operation operation, String read) {
    Event event = event(Formats.named(format), operation);
    assertThat(summary(Formats.decode(Json.ofRecord(event.value()), 9))).isEqualTo(read);
    assertThat(Formats.decodeKey(event.key())).isEqualTo(Json.parse("{\"id\": 1}"));
  }

  @ParameterizedTest
  @FieldSource("FORMATS")
  void aDeletionRemovesTheKeyAndRepeatsNoValueThatIsNoLongerSent(Format format) {
    DecodedRecord last = Formats.decode(Json.ofRecord(event(format, Operation.UPDATE).value()), 9);
    assertThat(format.deletion(last, "id"::equals, SETTINGS))
        .isNotEmpty()
        .extracting(value -> Formats.decode(Json.ofRecord(value), 9))
        .allMatch(DecodedRecord::isDelete)
        .allMatch(delete -> delete.before().get("v").isNull() && delete.after().isNull());
  }

  @ParameterizedTest
  @FieldSource("FORMATS")
  void aDeadLetterSaysWhatItsPayloadIs(Format format) {
    Json letter =
        Json.ofRecord(
            DeadLetter.of(
                event(format, Operation.UPDATE), new Failure(Failure.Code.TOPIC, "why"), 9999));
    assertThat(
            Stream.of("code", "reason", "operation", "format", "timestamp")
                .map(field -> letter.get(field).text()))
        .containsExactly("topic", "why", "UPDATE", format.name(), "5");
    assertThat(format.decode(letter.get("payload"), 0).orElseThrow().after().get("v").text())
        .isEqualTo("b");
  }
}
