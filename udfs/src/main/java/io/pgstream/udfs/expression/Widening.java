package io.pgstream.udfs.expression;

import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Lets an expression go on after a column has become another integer type, or gone between varchar
 * and text, before anyone has compiled it again. The log has the new type, and for these changes
 * Postgres would pick the same operations, with an integer result as wide as its widest input.
 */
final class Widening {
  private static final List<Integer> INTEGERS = List.of(Oids.INT2, Oids.INT4, Oids.INT8);
  private static final List<Integer> STRINGS = List.of(Oids.VARCHAR, Oids.TEXT);
  private static final Pattern ARITHMETIC =
      Pattern.compile("int[248]+(pl|mi|mul|div|um|mod|and|or)|abs|mod");

  private Widening() {}

  static boolean canStandFor(PgType logged, PgType compiled) {
    List<Integer> both = List.of(logged.oid(), compiled.oid());
    return logged.equals(compiled) || INTEGERS.containsAll(both) || STRINGS.containsAll(both);
  }

  static PgType result(Node.Routine routine, PgType compiled, List<Term> inputs) {
    return ARITHMETIC.matcher(routine.name()).matches() ? result(compiled, inputs) : compiled;
  }

  static PgType result(PgType compiled, List<Term> inputs) {
    PgType widest = compiled;
    for (Term input : inputs) {
      if (INTEGERS.contains(compiled.oid())
          && INTEGERS.indexOf(input.type().oid()) > INTEGERS.indexOf(widest.oid())) {
        widest = input.type();
      }
    }
    return widest;
  }
}
