package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Numerics;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** numeric's arithmetic. A Double stands for NaN or an infinity. */
final class Decimals {
  private static final int QUOTIENT_DIGITS = 16;
  private static final int MAX_QUOTIENT_SCALE = 1000;

  /** Postgres stores four decimal digits to a word, and chooses a quotient's scale by words. */
  private static final int WORD = 4;

  private Decimals() {}

  /** Beside NaN or an infinity, all that matters of a finite number is its sign. */
  static double standIn(Number number) {
    return number instanceof BigDecimal finite ? finite.signum() : number.doubleValue();
  }

  static Number add(Number left, Number right) {
    if (left instanceof BigDecimal a && right instanceof BigDecimal b) {
      return Numerics.fit(a.add(b));
    }
    return standIn(left) + standIn(right);
  }

  static Number negate(Number number) {
    if (number instanceof BigDecimal finite) {
      return finite.negate();
    }
    return -number.doubleValue();
  }

  static Number multiply(Number left, Number right) {
    if (left instanceof BigDecimal a && right instanceof BigDecimal b) {
      BigDecimal product = a.multiply(b);
      return Numerics.fit(
          product.setScale(Math.min(product.scale(), Numerics.MAX_SCALE), RoundingMode.HALF_UP));
    }
    return standIn(left) * standIn(right);
  }

  static Number divide(Number left, Number right) {
    requireDivisor(left, right);
    if (left instanceof BigDecimal a && right instanceof BigDecimal b) {
      int words = weight(a) - weight(b) - (firstWord(a) <= firstWord(b) ? 1 : 0);
      int scale = Math.max(QUOTIENT_DIGITS - words * WORD, Math.max(a.scale(), b.scale()));
      return Numerics.fit(a.divide(b, Math.min(scale, MAX_QUOTIENT_SCALE), RoundingMode.HALF_UP));
    }
    double quotient = standIn(left) / standIn(right);
    return quotient == 0 ? BigDecimal.ZERO : (Number) quotient;
  }

  static Number remainder(Number left, Number right) {
    requireDivisor(left, right);
    if (left instanceof BigDecimal a && right instanceof BigDecimal b) {
      return a.remainder(b).setScale(Math.max(a.scale(), b.scale()), RoundingMode.UNNECESSARY);
    }
    return left instanceof BigDecimal && !Double.isNaN(standIn(right)) ? left : (Number) Double.NaN;
  }

  static void requireDivisor(Number left, Number right) {
    if (standIn(right) == 0 && !Double.isNaN(standIn(left))) {
      throw new InvalidValueException("division by zero");
    }
  }

  private static int weight(BigDecimal number) {
    return number.signum() == 0 ? 0 : Math.floorDiv(number.precision() - number.scale() - 1, WORD);
  }

  private static int firstWord(BigDecimal number) {
    return number.abs().scaleByPowerOfTen(-WORD * weight(number)).intValue();
  }

  static Number round(Number number, long scale, RoundingMode mode) {
    return number instanceof BigDecimal finite
        ? Numerics.fit(finite.setScale((int) scale, mode))
        : number;
  }

  /** The cast to {@code numeric(precision, scale)}. */
  static Number constrain(Number number, long modifier) {
    if (modifier < 4) {
      return number;
    }
    int precision = (int) (modifier - 4) >> 16;
    int scale = (((int) (modifier - 4) & 0x7ff) ^ 1024) - 1024;
    Number rounded = round(number, scale, RoundingMode.HALF_UP);
    if (rounded instanceof BigDecimal finite
        ? finite.signum() != 0 && finite.precision() - finite.scale() > precision - scale
        : Double.isInfinite(rounded.doubleValue())) {
      throw new InvalidValueException("numeric field overflow");
    }
    return rounded;
  }
}
