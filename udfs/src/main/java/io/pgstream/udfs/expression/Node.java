package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Postgres's parse tree of an expression, in which every type, cast and function is resolved. */
sealed interface Node {
  /** A built-in function; an operator is its function. */
  record Routine(String name, boolean strict, boolean immutable) {}

  /** The datum is the value as the server has it in memory. */
  record Constant(int type, byte @Nullable [] datum) implements Node {}

  /** From 1: new, old, tg_op, tg_table_name, tg_table_schema. */
  record Parameter(int number) implements Node {}

  record Field(Node row, String name, int type) implements Node {}

  record Call(Routine routine, int type, List<Node> arguments) implements Node {}

  record Distinct(Routine equality, List<Node> pair) implements Node {}

  record NullIf(Routine equality, List<Node> pair) implements Node {}

  /** {@code ANY}, {@code ALL} and {@code IN}. */
  record Quantified(Routine comparison, boolean any, List<Node> pair) implements Node {}

  record Junction(boolean isOr, List<Node> arguments) implements Node {}

  record Not(Node argument) implements Node {}

  record IsNull(Node argument, boolean negated, boolean ofFields) implements Node {}

  /** {@code IS TRUE}, {@code IS FALSE} and {@code IS UNKNOWN}. */
  record Is(Node argument, @Nullable Boolean wanted, boolean negated) implements Node {}

  record When(Node condition, Node result) {}

  record Case(int type, @Nullable Node subject, List<When> branches, Node otherwise)
      implements Node {}

  record Subject(int type) implements Node {}

  record Coalesce(int type, List<Node> arguments) implements Node {}

  record Extreme(int type, boolean greatest, List<Node> arguments) implements Node {}

  record NewArray(int type, List<Node> elements) implements Node {}

  record Subscript(int type, Node container, List<Node> indexes) implements Node {}

  /** A cast that leaves the value as it is. */
  record Relabel(int type, Node argument) implements Node {}

  /** A cast by way of the text form. */
  record Reread(int type, Node argument) implements Node {}

  record ArrayCast(int type, Node argument, Node element) implements Node {}

  static Node parse(Json tree, Json functions) {
    return new TreeReader(functions).node(tree);
  }
}
