package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.format.TransactionOrder;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Row;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/**
 * A record's schema and values, apart from its JSON. The table has one column, a {@code
 * numeric(5,2)}.
 */
class DebeziumRecordsTest {
  private static ConnectRecord update(String before, String after) {
    Table table =
        new Table(
            7,
            "public",
            "t",
            List.of(new Column("total", Oids.NUMERIC, (5 << 16 | 2) + 4)),
            "{\"version\": 1, \"types\": {\"1700\": {\"name\": \"numeric\"}}, \"subscriptions\": [{\"operation\": \"ALL\"}]}",
            "{}");
    Definition definition = Definition.of(table);
    return new DebeziumRecords(
            table,
            definition,
            definition.subscriptions().get(0),
            new DebeziumOptions(Map.of("schemas.enable", "true")),
            new SourceBlock.Connector("1", "shop", "db"))
        .value(
            new Change(
                7,
                Operation.UPDATE,
                Row.of(List.of(before)),
                Row.of(List.of(after)),
                new Commit(1, 2, 3, 0),
                0,
                4,
                true),
            Operation.UPDATE,
            new TransactionOrder("3:4", 1, 1));
  }

  private static ConnectRecord field(ConnectRecord struct, String name) {
    int index =
        struct.schema().fields().stream().map(ConnectSchema.Field::name).toList().indexOf(name);
    return new ConnectRecord(
        struct.schema().fields().get(index).schema(),
        ((ConnectValue.Struct) struct.value()).values().get(index));
  }

  private static void assertFits(ConnectRecord record) {
    Map<String, Class<?>> kinds =
        Map.of(
            "struct",
            ConnectValue.Struct.class,
            "string",
            ConnectValue.Text.class,
            "int64",
            ConnectValue.Int.class,
            "bytes",
            ConnectValue.Bytes.class);
    if (!record.schema().optional() || !record.value().equals(ConnectValue.NULL)) {
      assertThat(record.value()).isInstanceOf(kinds.get(record.schema().type()));
    }
    if (record.value() instanceof ConnectValue.Struct struct) {
      assertThat(struct.values()).hasSameSizeAs(record.schema().fields());
      record.schema().fields().forEach(one -> assertFits(field(record, one.name())));
    }
  }

  @Test
  void aDecimalIsItsUnscaledBytesUnderConnectsLogicalType() {
    Random random = new Random(1);
    for (int round = 0; round < 500; round++) {
      BigDecimal number = BigDecimal.valueOf(random.nextInt(-99_999, 100_000), 2);
      ConnectRecord record = update("0.00", number.toPlainString());
      assertFits(record);
      ConnectRecord total = field(field(record, "after"), "total");
      assertThat(total.schema().logicalType().parameters()).contains(Map.entry("scale", "2"));
      assertThat(new BigDecimal(new BigInteger(((ConnectValue.Bytes) total.value()).value()), 2))
          .isEqualTo(number);
    }
  }

  @Test
  void aValueThatDoesNotFitMakesItsColumnTextInBothRows() {
    ConnectRecord record = update("1.50", "NaN");
    assertFits(record);
    assertThat(new String(new ConnectJson(true).value(field(record, "before")), UTF_8))
        .isEqualTo(
            "{'schema':{'type':'struct','fields':[{'type':'string','optional':true,'field':'total'}],'optional':true,'name':'shop.public.t.Value'},'payload':{'total':'1.50'}}"
                .replace('\'', '"'));
  }
}
