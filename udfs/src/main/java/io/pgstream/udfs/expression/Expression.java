package io.pgstream.udfs.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.PgType;
import io.pgstream.udfs.value.ToJson;
import io.pgstream.udfs.value.TypeTree;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** An expression of a subscription, bound to one version of its table. It is for one thread. */
@Internal
public final class Expression {
  private final Term term;
  private final Frame frame = new Frame();

  private Expression(Term term) {
    this.term = term;
  }

  /**
   * Never fails. An expression that DDL has broken raises for each change instead.
   *
   * @param compiled an entry of a definition's {@code expressions}
   */
  public static Expression bind(Json compiled, Table table, TypeTree types) {
    try {
      if (!compiled.get("broken").isNull()) {
        throw new InvalidValueException(compiled.get("broken").text());
      }
      Term term =
          new Binder(table, types, Dialect.of(compiled))
              .bind(Node.parse(compiled.get("tree"), compiled.get("functions")));
      return new Expression(
          compiled.get("withholds_error").isNull() ? term : withoutItsError(term));
    } catch (RuntimeException e) {
      return new Expression(
          Term.of(
              new PgType.Scalar(Oids.TEXT),
              frame -> {
                throw e;
              }));
    }
  }

  /** For a filter that takes a whole row with secrets. A trigger gives the same words. */
  private static Term withoutItsError(Term term) {
    return Term.of(
        term.type(),
        frame -> {
          try {
            return term.evaluate(frame);
          } catch (InvalidValueException e) {
            throw new InvalidValueException(
                "it failed, and the error is withheld since it could quote a secret");
          }
        });
  }

  /** Throws {@link InvalidValueException} where Postgres would raise an error. */
  public boolean isTrue(Change change) {
    return Boolean.TRUE.equals(evaluate(change, value -> value));
  }

  /**
   * Writes the result as a column of its type would be written, or throws as {@link #isTrue} does.
   */
  public JsonBuffer write(Change change, JsonBuffer out) {
    evaluate(change, value -> write(value, out));
    return out;
  }

  private JsonBuffer write(@Nullable Object value, JsonBuffer out) {
    if (value == null) {
      return out.nothing();
    } else if (value instanceof Json json) {
      return out.value(json);
    } else if (term.type().oid() == Oids.JSON) {
      return out.value(Json.parse((String) value));
    }
    ToJson.write(term.type(), Output.text(term.type(), value).getBytes(UTF_8), out);
    return out;
  }

  private @Nullable Object evaluate(
      Change change, Function<@Nullable Object, @Nullable Object> then) {
    frame.change = change;
    try {
      return then.apply(term.evaluate(frame));
    } catch (StackOverflowError e) {
      throw new InvalidValueException("stack depth limit exceeded");
    } catch (InvalidValueException e) {
      throw e;
    } catch (RuntimeException e) {
      // The definition is in the log for good, so a fault here must not stop the stream.
      throw new InvalidValueException(
          "pgstream could not evaluate it ("
              + e.getClass().getSimpleName()
              + "); set capture to trigger");
    } finally {
      frame.change = null;
    }
  }
}
