package io.pgstream.udfs.expression;

import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.TypeTree;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a tree into code for one version of a table. It folds constants where Postgres's planner
 * does, because a part that is folded away cannot raise an error.
 */
final class Binder {
  private static final PgType BOOL = new PgType.Scalar(Oids.BOOL);
  private static final PgType TEXT = new PgType.Scalar(Oids.TEXT);

  private final Table table;
  private final TypeTree types;
  private final Dialect dialect;
  private @Nullable Term constantSubject;

  Binder(Table table, TypeTree types, Dialect dialect) {
    this.table = table;
    this.types = types;
    this.dialect = dialect;
  }

  /** Binds a whole expression. */
  Term bind(Node root) {
    Term term = part(root);
    return new Term(
        term.type(),
        term.constant(),
        frame -> {
          frame.heldBytes = 0;
          Object value = term.evaluate(frame);
          // A result of type json is parsed as it is written.
          return value instanceof String json && term.type().oid() == Oids.JSON
              ? MemoryLimit.checkedJson(json)
              : value;
        });
  }

  private Term part(Node node) {
    return MemoryLimit.counted(uncounted(node));
  }

  private Term uncounted(Node node) {
    if (node instanceof Node.Constant constant) {
      PgType type = types.resolve(constant.type());
      byte[] datum = constant.datum();
      return Term.constant(type, datum == null ? null : Datums.decode(type, datum));
    } else if (node instanceof Node.Parameter parameter) {
      return parameter(parameter.number());
    } else if (node instanceof Node.Field field) {
      return field(field);
    } else if (node instanceof Node.Call call) {
      List<Term> arguments = all(call.arguments());
      return call(
          call.routine(),
          Widening.result(call.routine(), types.resolve(call.type()), arguments),
          arguments);
    } else if (node instanceof Node.Distinct distinct) {
      return compared(distinct.equality(), all(distinct.pair()), Logic::distinct);
    } else if (node instanceof Node.NullIf nullIf) {
      return compared(nullIf.equality(), all(nullIf.pair()), Logic::nullIf);
    } else if (node instanceof Node.Quantified quantified) {
      return quantified(quantified);
    } else if (node instanceof Node.Junction junction) {
      return Logic.junction(junction.isOr(), all(junction.arguments()));
    } else if (node instanceof Node.Not not) {
      return mapped(BOOL, part(not.argument()), value -> !(Boolean) value);
    } else if (node instanceof Node.IsNull test) {
      return Logic.isNull(part(test.argument()), test.negated(), test.ofFields());
    } else if (node instanceof Node.Is test) {
      Term argument = part(test.argument());
      return Term.of(
              BOOL,
              frame -> Objects.equals(argument.evaluate(frame), test.wanted()) != test.negated())
          .foldedOver(List.of(argument));
    } else if (node instanceof Node.Case choice) {
      return choice(choice);
    } else if (node instanceof Node.Subject subject) {
      return constantSubject != null
          ? constantSubject
          : Term.of(types.resolve(subject.type()), frame -> frame.subject);
    } else if (node instanceof Node.Coalesce coalesce) {
      List<Term> arguments = all(coalesce.arguments());
      return Logic.coalesce(Widening.result(types.resolve(coalesce.type()), arguments), arguments);
    } else if (node instanceof Node.Extreme extreme) {
      List<Term> arguments = all(extreme.arguments());
      return Logic.extreme(
          Widening.result(types.resolve(extreme.type()), arguments), extreme.greatest(), arguments);
    } else if (node instanceof Node.NewArray array) {
      List<Term> elements = all(array.elements());
      return Term.of(
              types.resolve(array.type()),
              frame -> ArrayValue.of(Arrays.asList(Logic.evaluateAll(elements, frame))))
          .foldedOver(elements);
    } else if (node instanceof Node.Subscript subscript) {
      return subscript(
          types.resolve(subscript.type()), part(subscript.container()), all(subscript.indexes()));
    } else if (node instanceof Node.Relabel relabel) {
      Term argument = uncounted(relabel.argument());
      // A relabel to anyenum or anyarray must not hide what the value is.
      return argument.type() instanceof PgType.Scalar
          ? new Term(types.resolve(relabel.type()), argument.constant(), argument.code())
          : argument;
    } else if (node instanceof Node.Reread reread) {
      Term argument = part(reread.argument());
      PgType type = types.resolve(reread.type());
      Term cast =
          mapped(
              type,
              argument,
              value ->
                  Input.fromUser(type, Output.text(argument.type(), value), dialect.version()));
      return Output.isStable(argument.type()) && !argument.isConstant(null)
          ? Term.of(type, cast.code())
          : cast;
    }
    return arrayCast((Node.ArrayCast) node);
  }

  private List<Term> all(List<Node> nodes) {
    return nodes.stream().map(this::part).toList();
  }

  private static Term mapped(
      PgType type, Term argument, Function<Object, @Nullable Object> function) {
    return Term.of(
            type,
            frame -> {
              Object value = argument.evaluate(frame);
              return value == null ? null : function.apply(value);
            })
        .foldedOver(List.of(argument));
  }

  private Term parameter(int number) {
    return switch (number) {
      case 1, 2 ->
          Term.of(
              new PgType.Composite(
                  0,
                  table.columns().stream()
                      .map(column -> new PgType.Field(column.name(), types.resolve(column.type())))
                      .toList()),
              frame -> frame.row(number == 1));
      case 3 -> Term.of(TEXT, frame -> requireNonNull(frame.change).operation().name());
      default -> Term.of(TEXT, frame -> number == 4 ? table.name() : table.schema());
    };
  }

  /** Only the columns that an expression reads are ever parsed, or count against the limit. */
  private Term field(Node.Field field) {
    Term row = uncounted(field.row());
    PgType compiled = types.resolve(field.type());
    List<PgType.Field> fields = ((PgType.Composite) row.type()).fields();
    int index = fields.stream().map(PgType.Field::name).toList().indexOf(field.name());
    if (index < 0 || !Widening.canStandFor(fields.get(index).type(), compiled)) {
      throw new InvalidValueException(
          "column \"" + field.name() + "\" was dropped, renamed or given another type");
    }
    PgType type = fields.get(index).type();
    return mapped(type, row, value -> Input.column(type, (Row) value, index));
  }

  private Term call(Node.Routine routine, PgType type, List<Term> arguments) {
    if (routine.strict() && arguments.stream().anyMatch(argument -> argument.isConstant(null))) {
      return Term.constant(type, null);
    }
    Library.Bound function =
        Library.bind(routine, arguments.stream().map(Term::type).toList(), type, dialect);
    Term call = Term.of(type, frame -> function.call(Logic.evaluateAll(arguments, frame)));
    // Postgres inlines || of text and another type as a cast, which is often immutable.
    boolean inlined =
        routine.name().matches("textanycat|anytextcat")
            && arguments.stream().noneMatch(a -> Output.isStable(a.type()));
    return routine.immutable() || inlined ? call.foldedOver(arguments) : call;
  }

  private Term compared(
      Node.Routine equality, List<Term> pair, BiFunction<Library.Bound, List<Term>, Term> make) {
    Term term =
        make.apply(
            Library.bind(equality, pair.stream().map(Term::type).toList(), BOOL, dialect), pair);
    return equality.immutable() || pair.stream().anyMatch(side -> side.isConstant(null))
        ? term.foldedOver(pair)
        : term;
  }

  private Term quantified(Node.Quantified node) {
    List<Term> pair = all(node.pair());
    List<PgType> compared = List.of(pair.get(0).type(), ArrayValue.elementOf(pair.get(1).type()));
    Term term =
        Logic.quantified(
            Library.bind(node.comparison(), compared, BOOL, dialect),
            node.any(),
            pair.get(0),
            pair.get(1));
    return node.comparison().immutable() ? term.foldedOver(pair) : term;
  }

  private Term choice(Node.Case node) {
    Node given = node.subject();
    Term subject = given == null ? null : part(given);
    List<Logic.Branch> branches = new ArrayList<>();
    for (Node.When when : node.branches()) {
      branches.add(
          new Logic.Branch(
              subject == null
                  ? part(when.condition())
                  : bindWith(subject.constant() ? subject : null, when.condition()),
              part(when.result())));
    }
    Term otherwise = part(node.otherwise());
    List<Term> results =
        Stream.concat(branches.stream().map(Logic.Branch::result), Stream.of(otherwise)).toList();
    return Logic.choice(
        Widening.result(types.resolve(node.type()), results), subject, branches, otherwise);
  }

  private Term bindWith(@Nullable Term subject, Node node) {
    Term outer = constantSubject;
    constantSubject = subject;
    Term term = part(node);
    constantSubject = outer;
    return term;
  }

  private static Term subscript(PgType type, Term container, List<Term> indexes) {
    List<Term> inputs = Stream.concat(Stream.of(container), indexes.stream()).toList();
    return Term.of(
            type,
            frame -> {
              Object value = container.evaluate(frame);
              if (value == null) {
                return null;
              }
              List<@Nullable Object> path = Arrays.asList(Logic.evaluateAll(indexes, frame));
              return value instanceof ArrayValue array
                  ? array.at(path)
                  : JsonFunctions.atPath((Json) value, path);
            })
        .foldedOver(inputs);
  }

  private Term arrayCast(Node.ArrayCast node) {
    Term argument = part(node.argument());
    Term element = bindWith(null, node.element());
    return Term.of(
            types.resolve(node.type()),
            frame -> {
              if (!(argument.evaluate(frame) instanceof ArrayValue array)) {
                return null;
              }
              List<@Nullable Object> cast = new ArrayList<>();
              for (Object value : array.elements()) {
                cast.add(Logic.withSubject(value, element, frame));
              }
              return new ArrayValue(array.dimensions(), cast);
            })
        .foldedOver(List.of(argument));
  }
}
