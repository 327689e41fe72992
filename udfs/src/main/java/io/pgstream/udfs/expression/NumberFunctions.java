package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.Numerics;
import io.pgstream.udfs.value.Floats;
import io.pgstream.udfs.value.Oids;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** Arithmetic on integers, floats and numeric, and the casts between them. */
final class NumberFunctions {
  private NumberFunctions() {}

  static void register(Library library) {
    integers(library);
    floats(library);
    library.add("numeric_add", a -> Decimals.add(number(a, 0), number(a, 1)));
    library.add("numeric_sub", a -> Decimals.add(number(a, 0), Decimals.negate(number(a, 1))));
    library.add("numeric_mul", a -> Decimals.multiply(number(a, 0), number(a, 1)));
    library.add("numeric_div", a -> Decimals.divide(number(a, 0), number(a, 1)));
    library.add("int[248]um|float[48]um|numeric_uminus", NumberFunctions::negate);
    library.add(
        "abs",
        a ->
            a.get(0) instanceof Double value
                ? (Object) Math.abs(value)
                : Decimals.standIn(number(a, 0)) < 0 ? negate(a) : a.get(0));
    library.add("int[248]mod|numeric_mod|mod", NumberFunctions::remainder);
    library.add("round", a -> round(a, RoundingMode.HALF_UP, Math::rint));
    library.add(
        "trunc",
        a ->
            round(a, RoundingMode.DOWN, value -> value < 0 ? Math.ceil(value) : Math.floor(value)));
    library.add("floor", a -> round(a, RoundingMode.FLOOR, Math::floor));
    library.add("ceil|ceiling", a -> round(a, RoundingMode.CEILING, Math::ceil));
    library.add("int[248]|float[48]|numeric|bool", NumberFunctions::cast);
  }

  private static void integers(Library library) {
    library.add("int[248]+pl", a -> exactly(a, Math::addExact));
    library.add("int[248]+mi", a -> exactly(a, Math::subtractExact));
    library.add("int[248]+mul", a -> exactly(a, Math::multiplyExact));
    library.add("int[248]and", a -> a.integer(0) & a.integer(1));
    library.add("int[248]or", a -> a.integer(0) | a.integer(1));
    library.add(
        "int[248]+div",
        a -> {
          Decimals.requireDivisor(a.integer(0), a.integer(1));
          return exactly(a, (left, right) -> right == -1 ? Math.negateExact(left) : left / right);
        });
  }

  private static void floats(Library library) {
    library.add("float[48]+pl", a -> inexactly(a, real(a, 0) + real(a, 1), true));
    library.add("float[48]+mi", a -> inexactly(a, real(a, 0) - real(a, 1), true));
    library.add(
        "float[48]+mul",
        a -> inexactly(a, real(a, 0) * real(a, 1), real(a, 0) == 0 || real(a, 1) == 0));
    library.add(
        "float[48]+div",
        a -> {
          Decimals.requireDivisor(real(a, 0), real(a, 1));
          return inexactly(
              a, real(a, 0) / real(a, 1), real(a, 0) == 0 || Double.isInfinite(real(a, 1)));
        });
  }

  private static Number number(Arguments a, int index) {
    return (Number) a.get(index);
  }

  private static double real(Arguments a, int index) {
    return (Double) a.get(index);
  }

  private static double inexactly(Arguments a, double result, boolean mayBeZero) {
    return Floats.fit(
        a.result().oid(),
        result,
        Double.isInfinite(real(a, 0)) || Double.isInfinite(real(a, 1)),
        mayBeZero);
  }

  private static long exactly(Arguments a, LongBinaryOperator operator) {
    try {
      return fit(a.result().oid(), operator.applyAsLong(a.integer(0), a.integer(a.count() - 1)));
    } catch (ArithmeticException e) {
      throw outOfRange(a.result().oid());
    }
  }

  static long fit(int type, long value) {
    if ((type == Oids.INT2 && value != (short) value)
        || (type == Oids.INT4 && value != (int) value)) {
      throw outOfRange(type);
    }
    return value;
  }

  static long fit(int type, BigInteger value) {
    if (value.bitLength() >= Long.SIZE) {
      throw outOfRange(type);
    }
    return fit(type, value.longValue());
  }

  private static InvalidValueException outOfRange(int type) {
    return new InvalidValueException(
        (type == Oids.INT2 ? "smallint" : type == Oids.INT4 ? "integer" : "bigint")
            + " out of range");
  }

  private static Object negate(Arguments a) {
    return a.get(0) instanceof Long
        ? (Object) exactly(a, (value, same) -> Math.negateExact(value))
        : Decimals.negate(number(a, 0));
  }

  private static Object remainder(Arguments a) {
    Decimals.requireDivisor(number(a, 0), number(a, 1));
    return a.get(0) instanceof Long left
        ? (Object) (left % a.integer(1))
        : Decimals.remainder(number(a, 0), number(a, 1));
  }

  private static Object round(Arguments a, RoundingMode mode, DoubleUnaryOperator forFloats) {
    return a.get(0) instanceof Double value
        ? (Object) forFloats.applyAsDouble(value)
        : Decimals.round(number(a, 0), a.count() == 2 ? a.integer(1) : 0, mode);
  }

  private static @Nullable Object cast(Arguments a) {
    int to = a.result().oid();
    Object value = a.get(0);
    if (value instanceof Json json) {
      if (json.isNull() && a.dialect().version() >= 18) {
        return null;
      } else if (json instanceof Json.Bool bool && to == Oids.BOOL) {
        return bool.value();
      } else if (json instanceof Json.Num number && to != Oids.BOOL) {
        return cast(number.value(), Oids.NUMERIC, to);
      }
      throw new InvalidValueException(
          "cannot cast jsonb " + JsonFunctions.typeOf(json) + " to that type");
    } else if (value instanceof Boolean bool) {
      return bool ? 1L : 0L;
    }
    return a.count() == 2
        ? Decimals.constrain((Number) value, a.integer(1))
        : cast((Number) value, a.type(0).oid(), to);
  }

  private static Object cast(Number value, int from, int to) {
    return switch (to) {
      case Oids.BOOL -> value.longValue() != 0;
      case Oids.NUMERIC -> toNumeric(value, from);
      case Oids.FLOAT4, Oids.FLOAT8 -> toFloat(value, to);
      default -> toInteger(value, to);
    };
  }

  private static Number toNumeric(Number value, int from) {
    if (value instanceof Double real && Double.isFinite(real)) {
      return Numerics.fit(
          new BigDecimal(real)
              .round(new MathContext(Floats.digits(from), RoundingMode.HALF_EVEN))
              .stripTrailingZeros());
    }
    return value instanceof Long whole ? BigDecimal.valueOf(whole) : value;
  }

  private static double toFloat(Number value, int to) {
    if (value instanceof Double real) {
      return Floats.fit(to, real, real.isInfinite(), real == 0);
    }
    return Floats.fit(to, Floats.parse(to, value.toString()), false, Decimals.standIn(value) == 0);
  }

  private static long toInteger(Number value, int to) {
    if (value instanceof Long whole) {
      return fit(to, whole);
    } else if (value instanceof BigDecimal number) {
      return fit(to, number.setScale(0, RoundingMode.HALF_UP).toBigInteger());
    } else if (!Double.isFinite(value.doubleValue())) {
      throw outOfRange(to);
    }
    return fit(to, new BigDecimal(Math.rint(value.doubleValue())).toBigInteger());
  }
}
