package io.pgstream.udfs.value;

import io.pgstream.udfs.json.InvalidValueException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import org.apache.flink.annotation.Internal;

/** real and double precision. A real is held as the Double of the same value. */
@Internal
public final class Floats {
  private Floats() {}

  /** Rounds to the type, and raises where Postgres sees an overflow or an underflow. */
  public static double fit(int type, double exact, boolean mayBeInfinite, boolean mayBeZero) {
    double value = type == Oids.FLOAT4 ? (float) exact : exact;
    if (Double.isInfinite(value) && !mayBeInfinite) {
      throw new InvalidValueException("value out of range: overflow");
    } else if (value == 0 && !mayBeZero) {
      throw new InvalidValueException("value out of range: underflow");
    }
    return value;
  }

  public static double parse(int type, String text) {
    return type == Oids.FLOAT4 ? Float.parseFloat(text) : Double.parseDouble(text);
  }

  /** The digits that a float is sure to hold. */
  public static int digits(int type) {
    return type == Oids.FLOAT4 ? 6 : 15;
  }

  public static String text(int type, double value) {
    if (!Double.isFinite(value)) {
      return Double.toString(value);
    }
    String sign = Math.copySign(1, value) < 0 ? "-" : "";
    if (value == 0) {
      return sign + "0";
    }
    BigDecimal shortest = shortest(type, Math.abs(value)).stripTrailingZeros();
    int exponent = shortest.precision() - shortest.scale() - 1;
    return exponent >= -4 && exponent < digits(type)
        ? sign + shortest.toPlainString()
        : String.format(
            Locale.ROOT,
            "%s%se%+03d",
            sign,
            shortest.scaleByPowerOfTen(-exponent).toPlainString(),
            exponent);
  }

  /**
   * The fewest digits that lie strictly nearer to this float than to its neighbours, as in
   * Postgres. Jackson's writer also takes digits that lie exactly halfway, so it gives 1.0E23 where
   * Postgres gives 9.999999999999999e+22.
   */
  private static BigDecimal shortest(int type, double value) {
    BigDecimal half = new BigDecimal("0.5");
    BigDecimal exact = new BigDecimal(value);
    boolean real = type == Oids.FLOAT4;
    BigDecimal low =
        exact
            .add(new BigDecimal(real ? Math.nextDown((float) value) : Math.nextDown(value)))
            .multiply(half);
    BigDecimal high =
        exact.add(new BigDecimal(real ? Math.ulp((float) value) : Math.ulp(value)).multiply(half));
    for (int digits = 1; ; digits++) {
      for (RoundingMode mode :
          List.of(RoundingMode.HALF_EVEN, RoundingMode.UP, RoundingMode.DOWN)) {
        BigDecimal candidate = exact.round(new MathContext(digits, mode));
        if (candidate.compareTo(low) > 0 && candidate.compareTo(high) < 0) {
          return candidate;
        }
      }
    }
  }
}
