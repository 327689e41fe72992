package io.pgstream.local;

import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.RowChange;
import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.format.DecodedRecord;
import io.pgstream.udfs.format.Encoder;
import io.pgstream.udfs.format.Format;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.ToJson;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * All that a new format takes: {@code ["toy", operation, schema, table, time, {"1:id": 7},
 * before]}, with each column's number.
 */
public final class ToyFormat implements Format {
  @Override
  public String name() {
    return "toy";
  }

  @Override
  public Encoder encoder(RowSchema schema, StreamSettings settings) {
    return new Encoder(schema) {
      @Override
      public byte[] value(RowChange change, PendingRecord record) {
        JsonBuffer out = new JsonBuffer().raw('[');
        Stream.of(name(), change.operation().name(), schema.schemaName(), schema.tableName())
            .forEach(text -> out.next().string(text));
        out.next().number(change.millis());
        for (Row row : Arrays.asList(change.after(), change.before())) {
          out.next().raw('{');
          schema.columns().stream()
              .filter(column -> row != null && !row.isAbsent(column.index()))
              .forEach(
                  column ->
                      ToJson.write(
                          column.type(),
                          row,
                          column.index(),
                          out.field(column.number() + ":" + column.name())));
          out.raw('}');
        }
        return out.raw(']').take();
      }
    };
  }

  @Override
  public Optional<DecodedRecord> decode(Json value, long writtenMillis) {
    List<Json> parts = value.items();
    if (parts.size() != 7 || !parts.get(0).text().equals(name())) {
      return Optional.empty();
    }
    return Optional.of(
        new DecodedRecord(
            value,
            new DecodedRecord.Source(this, null, parts.get(2).text(), parts.get(3).text()),
            Operation.named(parts.get(1).text()),
            rowOf(parts.get(6)),
            rowOf(parts.get(5)),
            DecodedRecord.millisOf(parts.get(4), writtenMillis)));
  }

  private static Json rowOf(Json numbered) {
    Json.Obj row = new Json.Obj();
    numbered.fields().forEach((name, value) -> row.fields().put(name.split(":", 2)[1], value));
    return row.fields().isEmpty() ? Json.Null.VALUE : row;
  }
}
