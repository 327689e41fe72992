package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.PgType;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A bound part of an expression. Its values are, by type: Boolean; Long for integers, dates (days
 * since 2000) and times (microseconds since 2000, or since midnight); Double for floats; BigDecimal
 * for numeric, or Double for its NaN and infinities; {@link Interval}; {@link Json} for jsonb;
 * {@link ArrayValue}; {@link Row} for a composite; and Postgres's text for all else.
 */
record Term(PgType type, boolean constant, Code code) {
  /** A constant stays in memory for good, so folding may add little to what was written. */
  private static final long MAX_FOLDED_GROWTH_BYTES = 4096;

  interface Code {
    @Nullable Object run(Frame frame);
  }

  static Term of(PgType type, Code code) {
    return new Term(type, false, code);
  }

  static Term constant(PgType type, @Nullable Object value) {
    return new Term(type, true, frame -> value);
  }

  @Nullable Object evaluate(Frame frame) {
    return code.run(frame);
  }

  boolean isConstant(@Nullable Object value) {
    return constant && Objects.equals(evaluate(new Frame()), value);
  }

  /** This term's value, computed now if all that it depends on is constant. */
  Term foldedOver(List<Term> inputs) {
    if (!inputs.stream().allMatch(Term::constant)) {
      return this;
    }
    try {
      Object value = evaluate(new Frame());
      long inputBytes =
          inputs.stream()
              .mapToLong(
                  input ->
                      MemoryLimit.ENTRY_BYTES + MemoryLimit.sizeOf(input.evaluate(new Frame())))
              .sum();
      return MemoryLimit.sizeOf(value) - inputBytes > MAX_FOLDED_GROWTH_BYTES
          ? this
          : constant(type, value);
    } catch (InvalidValueException e) {
      return this; // It may stand in a branch that is never taken.
    }
  }
}
