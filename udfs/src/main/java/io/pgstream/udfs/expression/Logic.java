package io.pgstream.udfs.expression;

import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** SQL's conditionals and its logic of three values, evaluated in Postgres's order. */
final class Logic {
  private static final PgType BOOL = new PgType.Scalar(Oids.BOOL);

  record Branch(Term condition, Term result) {}

  private Logic() {}

  static @Nullable Object[] evaluateAll(List<Term> terms, Frame frame) {
    @Nullable Object[] values = new Object[terms.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = terms.get(i).evaluate(frame);
    }
    return values;
  }

  static @Nullable Object withSubject(@Nullable Object subject, Term term, Frame frame) {
    Object outer = frame.subject;
    frame.subject = subject;
    Object result = term.evaluate(frame);
    frame.subject = outer;
    return result;
  }

  /** OR if {@code decisive} is true, else AND. */
  static Term junction(boolean decisive, List<Term> arguments) {
    if (arguments.stream().anyMatch(argument -> argument.isConstant(decisive))) {
      return Term.constant(BOOL, decisive);
    }
    return Term.of(
            BOOL,
            frame -> decide(decisive, arguments.size(), i -> arguments.get(i).evaluate(frame)))
        .foldedOver(arguments);
  }

  private static @Nullable Boolean decide(
      boolean decisive, int count, IntFunction<@Nullable Object> operand) {
    boolean unknown = false;
    for (int i = 0; i < count; i++) {
      Object value = operand.apply(i);
      if (value == null) {
        unknown = true;
      } else if (value.equals(decisive)) {
        return decisive;
      }
    }
    return unknown ? null : Boolean.valueOf(!decisive);
  }

  static Term quantified(Library.Bound comparison, boolean any, Term left, Term right) {
    return Term.of(
        BOOL,
        frame -> {
          Object value = left.evaluate(frame);
          return right.evaluate(frame) instanceof ArrayValue array
              ? decide(
                  any,
                  array.elements().size(),
                  i -> comparison.call(value, array.elements().get(i)))
              : null;
        });
  }

  static Term distinct(Library.Bound equality, List<Term> pair) {
    return Term.of(
        BOOL,
        frame -> {
          @Nullable Object[] values = evaluateAll(pair, frame);
          return values[0] == null || values[1] == null
              ? values[0] != null || values[1] != null
              : !Boolean.TRUE.equals(equality.call(values));
        });
  }

  static Term nullIf(Library.Bound equality, List<Term> pair) {
    if (pair.stream().anyMatch(side -> side.isConstant(null))) {
      return pair.get(0);
    }
    return Term.of(
        pair.get(0).type(),
        frame -> {
          @Nullable Object[] values = evaluateAll(pair, frame);
          return Boolean.TRUE.equals(equality.call(values)) ? null : values[0];
        });
  }

  /** A row is null if all its fields are, and not null if none is. */
  static Term isNull(Term argument, boolean negated, boolean ofFields) {
    return Term.of(
            BOOL,
            frame -> {
              Object value = argument.evaluate(frame);
              return ofFields && value instanceof Row row
                  ? IntStream.range(0, row.size())
                      .allMatch(i -> (row.isNull(i) && !row.isOmitted(i)) != negated)
                  : (value == null) != negated;
            })
        .foldedOver(List.of(argument));
  }

  static Term choice(PgType type, @Nullable Term subject, List<Branch> all, Term otherwise) {
    List<Branch> branches =
        all.stream()
            .filter(b -> !b.condition().isConstant(false) && !b.condition().isConstant(null))
            .toList();
    if (branches.isEmpty() || branches.get(0).condition().constant()) {
      Term taken = branches.isEmpty() ? otherwise : branches.get(0).result();
      return new Term(type, taken.constant(), taken.code());
    }
    return Term.of(
        type,
        frame -> {
          Object value = subject == null ? frame.subject : subject.evaluate(frame);
          for (Branch branch : branches) {
            if (Boolean.TRUE.equals(withSubject(value, branch.condition(), frame))) {
              return branch.result().evaluate(frame);
            }
          }
          return otherwise.evaluate(frame);
        });
  }

  static Term coalesce(PgType type, List<Term> all) {
    List<Term> arguments = all.stream().filter(argument -> !argument.isConstant(null)).toList();
    return Term.of(
            // The type of a whole row is known from the log, not by its oid.
            all.get(0).type() instanceof PgType.Composite row ? row : type,
            frame -> {
              for (Term argument : arguments) {
                Object value = argument.evaluate(frame);
                if (value != null) {
                  return value;
                }
              }
              return null;
            })
        .foldedOver(arguments.subList(0, Math.min(1, arguments.size())));
  }

  static Term extreme(PgType type, boolean greatest, List<Term> arguments) {
    return Term.of(
            type,
            frame -> {
              Object best = null;
              for (Object value : evaluateAll(arguments, frame)) {
                if (value != null
                    && (best == null
                        || Comparison.compare(type, value, type, best) * (greatest ? 1 : -1) > 0)) {
                  best = value;
                }
              }
              return best;
            })
        .foldedOver(arguments);
  }
}
