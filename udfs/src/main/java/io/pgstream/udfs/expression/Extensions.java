package io.pgstream.udfs.expression;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.TypeTree;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Computed fields at paths that merge, as JSON objects with the expressions at their leaves. */
@Internal
public final class Extensions {
  private final Map<String, Extensions> children = new LinkedHashMap<>();
  private @Nullable Labelled leaf;

  private record Labelled(String label, Expression expression) {}

  /** Those of a subscription's expressions that belong to one of its columns. */
  public static Extensions of(
      String column, Subscription subscription, Table table, TypeTree types) {
    Extensions root = new Extensions();
    for (Json compiled : subscription.expressionsOf(column)) {
      Extensions node = root;
      for (Json step : compiled.get("path").items()) {
        node = node.children.computeIfAbsent(step.text(), name -> new Extensions());
      }
      node.leaf =
          new Labelled(compiled.get("label").text(), Expression.bind(compiled, table, types));
    }
    return root;
  }

  /** Those at the top. */
  public Set<String> fields() {
    return children.keySet();
  }

  public boolean isEmpty() {
    return children.isEmpty();
  }

  /**
   * The fields as an object. What an expression raises is thrown with its name. Together they must
   * fit the limit of one expression.
   */
  public JsonBuffer write(Change change, JsonBuffer out) {
    return write(change, out, out.size());
  }

  private JsonBuffer writeFields(Change change, JsonBuffer out, int start) {
    for (Map.Entry<String, Extensions> child : children.entrySet()) {
      child.getValue().write(change, out.field(child.getKey()), start);
      MemoryLimit.require(out.size() - start);
    }
    return out;
  }

  private JsonBuffer write(Change change, JsonBuffer out, int start) {
    if (leaf == null) {
      return writeFields(change, out.raw('{'), start).raw('}');
    }
    try {
      return leaf.expression().write(change, out);
    } catch (InvalidValueException e) {
      throw e.in(leaf.label());
    }
  }

  /** A copy of the fixed value in which the computed fields replace those at their paths. */
  public Json over(Json fixed, Change change) {
    return over(fixed, change, new AtomicLong());
  }

  private Json over(Json fixed, Change change, AtomicLong heldBytes) {
    if (leaf != null) {
      Json value =
          Json.parse(MemoryLimit.checkedJson(write(change, new JsonBuffer(), 0).toString()));
      MemoryLimit.require(heldBytes.addAndGet(MemoryLimit.sizeOf(value)));
      return value;
    }
    Json.Obj merged = new Json.Obj();
    merged.fields().putAll(fixed.fields());
    children.forEach(
        (name, child) -> merged.fields().put(name, child.over(fixed.get(name), change, heldBytes)));
    return merged;
  }
}
