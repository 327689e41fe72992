package io.pgstream.cdc;

import static java.util.Map.entry;

import io.debezium.spi.converter.RelationalColumn;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Oids;
import java.sql.JDBCType;
import java.util.Map;

/** The types whose values reach a converter whole, by their oids. */
final class Types {
  static final int TIMESTAMPTZ_ARRAY = 1185;

  /** Stands for an array of a type that is not listed. It can be sent if that type is an enum. */
  static final int OTHER_ARRAY = 2277;

  private static final int CIDR = 650;
  private static final int MACADDR = 829;
  private static final int INET = 869;

  /** Each type, and the type of its arrays. */
  private static final Map<Integer, Integer> ARRAYS =
      Map.ofEntries(
          entry(Oids.BOOL, 1000),
          entry(Oids.BYTEA, 1001),
          entry(Oids.INT2, 1005),
          entry(Oids.INT4, 1007),
          entry(Oids.INT8, 1016),
          entry(Oids.FLOAT4, 1021),
          entry(Oids.FLOAT8, 1022),
          entry(Oids.NUMERIC, 1231),
          entry(Oids.TEXT, 1009),
          entry(Oids.BPCHAR, 1014),
          entry(Oids.VARCHAR, 1015),
          entry(Oids.UUID, 2951),
          entry(Oids.JSON, 199),
          entry(Oids.JSONB, 3807),
          entry(Oids.DATE, 1182),
          entry(Oids.TIME, 1183),
          entry(Oids.TIMESTAMP, 1115),
          entry(Oids.TIMESTAMPTZ, TIMESTAMPTZ_ARRAY),
          entry(CIDR, 651),
          entry(MACADDR, 1040),
          entry(INET, 1041),
          entry(Oids.UNKNOWN, OTHER_ARRAY));

  private Types() {}

  /** A domain is its base type, an enum is text, and a type that is not listed is unknown. */
  static int of(RelationalColumn column) {
    int oid = column.nativeType();
    if (ARRAYS.containsKey(oid) || ARRAYS.containsValue(oid)) {
      return oid;
    }
    return switch (JDBCType.valueOf(column.jdbcType())) {
      case VARCHAR -> Oids.TEXT;
      case ARRAY -> OTHER_ARRAY;
      default -> Oids.UNKNOWN;
    };
  }

  /** As a table's definition has them. */
  static void describe(JsonBuffer out) {
    out.raw('{');
    ARRAYS.forEach(
        (element, array) -> {
          out.field(array.toString()).raw('{').field("kind").string("array");
          out.field("element").number(element).field("delimiter").string(",").raw('}');
        });
    out.raw('}');
  }
}
