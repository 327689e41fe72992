package io.pgstream.udfs.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Interval;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.Times;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Equality and order. Text is ordered by code point, so only such collations arrive here. */
final class Comparison {
  private static final String FAMILY =
      "(bool|int[248]+|float[48]+|numeric_|text_?|bpchar|uuid_|enum_|date_|time_|timestamp_|timestamptz_|interval_|jsonb_|array_|record_)";
  private static final String OTHER_SIDE = "(_date|_timestamp|_timestamptz)?";

  private Comparison() {}

  static void register(Library library) {
    library.add(FAMILY + "eq" + OTHER_SIDE, Comparison::areEqual);
    library.add(FAMILY + "ne" + OTHER_SIDE, a -> !areEqual(a));
    library.add(FAMILY + "lt" + OTHER_SIDE, a -> compare(a) < 0);
    library.add(FAMILY + "le" + OTHER_SIDE, a -> compare(a) <= 0);
    library.add(FAMILY + "gt" + OTHER_SIDE, a -> compare(a) > 0);
    library.add(FAMILY + "ge" + OTHER_SIDE, a -> compare(a) >= 0);
  }

  private static boolean areEqual(Arguments a) {
    return a.type(0) instanceof PgType.Scalar && a.type(0).oid() != a.type(1).oid()
        ? compare(a) == 0
        : same(a.type(0), a.get(0), a.get(1));
  }

  private static int compare(Arguments a) {
    return compare(a.type(0), a.get(0), a.type(1), a.get(1));
  }

  /** As inside an array or a row, where two nulls are the same. */
  static boolean same(PgType type, @Nullable Object left, @Nullable Object right) {
    if (left == null || right == null) {
      return left == null && right == null;
    } else if (left instanceof String && type.oid() != Oids.BPCHAR) {
      return left.equals(right);
    } else if (left instanceof Json json) {
      return json.isSameAs((Json) right);
    } else if (left instanceof ArrayValue array) {
      ArrayValue other = (ArrayValue) right;
      return array.dimensions().equals(other.dimensions())
          && IntStream.range(0, array.elements().size())
              .allMatch(
                  i ->
                      same(
                          ArrayValue.elementOf(type),
                          array.elements().get(i),
                          other.elements().get(i)));
    } else if (type instanceof PgType.Composite composite) {
      return IntStream.range(0, composite.fields().size())
          .allMatch(i -> sameField(composite.fields().get(i).type(), (Row) left, (Row) right, i));
    }
    return compare(type, left, type, right) == 0;
  }

  /** Most columns of an update are untouched, and need no parsing. */
  private static boolean sameField(PgType type, Row left, Row right, int i) {
    return (!left.isNull(i)
            && !right.isNull(i)
            && Arrays.equals(
                left.bytes(),
                left.start(i),
                left.end(i),
                right.bytes(),
                right.start(i),
                right.end(i)))
        || same(type, Input.column(type, left, i), Input.column(type, right, i));
  }

  static int compare(PgType leftType, Object left, PgType rightType, Object right) {
    if (left instanceof Long whole) {
      boolean mixed = leftType.oid() != rightType.oid();
      return Long.compare(
          mixed ? comparable(leftType, whole) : whole,
          mixed ? comparable(rightType, (Long) right) : (Long) right);
    } else if (left instanceof BigDecimal number && right instanceof BigDecimal other) {
      return number.compareTo(other);
    } else if (left instanceof Number number) {
      // Adding zero turns -0 into 0. As in Postgres, NaN equals itself and is above all else.
      return Double.compare(Decimals.standIn(number) + 0.0, Decimals.standIn((Number) right) + 0.0);
    } else if (left instanceof Boolean bool) {
      return bool.compareTo((Boolean) right);
    } else if (left instanceof Interval interval) {
      return interval.span().compareTo(((Interval) right).span());
    } else if (leftType instanceof PgType.Enumeration enumeration) {
      return Integer.compare(rank(enumeration, left), rank(enumeration, right));
    }
    return Arrays.compareUnsigned(bytes(leftType, left), bytes(rightType, right));
  }

  /** A date beyond the last timestamp is after every one but infinity. */
  private static long comparable(PgType type, long value) {
    if (type.oid() != Oids.DATE || Times.isInfinite(value)) {
      return value;
    }
    return value >= Times.END / Times.DAY ? Long.MAX_VALUE - 1 : value * Times.DAY;
  }

  private static int rank(PgType.Enumeration type, Object label) {
    int rank = type.labels().indexOf((String) label);
    if (rank < 0) {
      throw new InvalidValueException(
          "the enum has a label that pgstream has not yet been told of");
    }
    return rank;
  }

  private static byte[] bytes(PgType type, Object text) {
    return (type.oid() == Oids.BPCHAR ? TextFunctions.unpadded((String) text) : (String) text)
        .getBytes(UTF_8);
  }
}
