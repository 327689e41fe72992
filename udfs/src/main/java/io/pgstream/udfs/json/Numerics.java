package io.pgstream.udfs.json;

import java.math.BigDecimal;
import java.math.RoundingMode;
import org.apache.flink.annotation.Internal;

/** The range and the scale of Postgres's numeric, which is also jsonb's number. */
@Internal
public final class Numerics {
  public static final int MAX_SCALE = 16383;
  private static final int MAX_WHOLE_DIGITS = 131072;

  private Numerics() {}

  /** The number as numeric holds it, with no negative scale. */
  public static BigDecimal fit(BigDecimal number) {
    if (number.scale() > MAX_SCALE
        || (number.signum() != 0
            && (long) number.precision() - number.scale() > MAX_WHOLE_DIGITS)) {
      throw new InvalidValueException("value overflows numeric format");
    }
    return number.scale() < 0 ? number.setScale(0, RoundingMode.UNNECESSARY) : number;
  }
}
