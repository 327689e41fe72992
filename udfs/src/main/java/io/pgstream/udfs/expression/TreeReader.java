package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a tree as {@code pgstream.tree_as_json} writes it. The names are Postgres's own. */
record TreeReader(Json functions) {
  Node node(Json n) {
    return switch (n.get("node").text()) {
      case "CONST" -> new Node.Constant(n.get("consttype").intValue(), datum(n.get("constvalue")));
      case "PARAM" -> new Node.Parameter(n.get("paramid").intValue());
      case "FIELDSELECT" -> new Node.Field(argument(n), n.get("name").text(), resultType(n));
      case "FUNCEXPR" ->
          new Node.Call(routine(n.get("funcid")), n.get("funcresulttype").intValue(), arguments(n));
      case "OPEXPR" -> new Node.Call(operator(n), n.get("opresulttype").intValue(), arguments(n));
      case "DISTINCTEXPR" -> new Node.Distinct(operator(n), arguments(n));
      case "NULLIFEXPR" -> new Node.NullIf(operator(n), arguments(n));
      case "SCALARARRAYOPEXPR" -> new Node.Quantified(operator(n), flag(n, "useOr"), arguments(n));
      case "BOOLEXPR" ->
          n.get("boolop").text().equals("not")
              ? new Node.Not(arguments(n).get(0))
              : new Node.Junction(n.get("boolop").text().equals("or"), arguments(n));
      case "NULLTEST" ->
          new Node.IsNull(argument(n), n.get("nulltesttype").intValue() == 1, flag(n, "argisrow"));
      case "BOOLEANTEST" -> {
        int test = n.get("booltesttype").intValue();
        yield new Node.Is(argument(n), test >= 4 ? null : Boolean.valueOf(test < 2), test % 2 == 1);
      }
      case "CASEEXPR" ->
          new Node.Case(
              n.get("casetype").intValue(),
              n.get("arg").isNull() ? null : argument(n),
              n.get("args").items().stream()
                  .map(when -> new Node.When(node(when.get("expr")), node(when.get("result"))))
                  .toList(),
              node(n.get("defresult")));
      case "CASETESTEXPR" -> new Node.Subject(n.get("typeId").intValue());
      case "COALESCEEXPR" -> new Node.Coalesce(n.get("coalescetype").intValue(), arguments(n));
      case "MINMAXEXPR" ->
          new Node.Extreme(
              n.get("minmaxtype").intValue(), n.get("op").intValue() == 0, arguments(n));
      case "ARRAYEXPR" ->
          new Node.NewArray(n.get("array_typeid").intValue(), nodes(n.get("elements")));
      case "SUBSCRIPTINGREF" ->
          new Node.Subscript(
              n.get("refrestype").intValue(),
              node(n.get("refexpr")),
              nodes(n.get("refupperindexpr")));
      case "COLLATEEXPR" -> argument(n);
      case "RELABELTYPE" -> new Node.Relabel(resultType(n), argument(n));
      case "COERCEVIAIO" -> new Node.Reread(resultType(n), argument(n));
      case "ARRAYCOERCEEXPR" ->
          new Node.ArrayCast(resultType(n), argument(n), node(n.get("elemexpr")));
      default ->
          throw new InvalidValueException(
              "this version of pgstream cannot evaluate " + n.get("node").text());
    };
  }

  private Node argument(Json n) {
    return node(n.get("arg"));
  }

  private List<Node> arguments(Json n) {
    return nodes(n.get("args"));
  }

  private List<Node> nodes(Json list) {
    return list.items().stream().map(this::node).toList();
  }

  private static int resultType(Json n) {
    return n.get("resulttype").intValue();
  }

  private static boolean flag(Json n, String name) {
    return n.get(name).equals(new Json.Bool(true));
  }

  private Node.Routine operator(Json n) {
    return routine(n.get("opfuncid"));
  }

  private Node.Routine routine(Json oid) {
    Json routine = functions.get(oid.text());
    return new Node.Routine(
        routine.get("name").text(), flag(routine, "strict"), flag(routine, "immutable"));
  }

  private static byte @Nullable [] datum(Json numbers) {
    if (numbers.isNull()) {
      return null;
    }
    String[] parts = numbers.text().split(" ", -1);
    byte[] datum = new byte[parts.length];
    for (int i = 0; i < parts.length; i++) {
      datum[i] = (byte) Integer.parseInt(parts[i]);
    }
    return datum;
  }
}
