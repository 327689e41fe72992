package io.pgstream.udfs.select;

import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Oids;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;

/**
 * Finds the rule for each column of a table: a mask, JSON null to exclude it, or none.
 *
 * <p>A definition names the secrets. But DDL can reach the log before a new definition does, and
 * the log gives columns only by name. Then whatever could be a secret under a new name is withheld.
 */
final class SecretColumns {
  /** The regular expressions that Java is sure to read as Postgres does. */
  private static final Pattern PORTABLE =
      Pattern.compile("(\\(\\?i\\))?([\\w.*+?|)^$-]|\\((?!\\?)|\\\\\\.|\\[\\^?[\\w.-]+])*+");

  private final Table table;
  private final Map<String, Json> hidden;
  private final Map<String, Json> patterns;
  private final List<Json> known;
  private final List<String> knownNames;
  private final List<String> names;
  private final Json namesNow;

  SecretColumns(Table table, Json secrets, Json namesNow) {
    this.table = table;
    this.namesNow = namesNow;
    hidden = secrets.get("hidden").fields();
    patterns = secrets.get("patterns").fields();
    known = secrets.get("columns").items();
    knownNames = known.stream().map(column -> column.get("name").text()).toList();
    names = table.columns().stream().map(Column::name).toList();
  }

  Optional<Json> ruleOf(int column) {
    List<Json> rules = new ArrayList<>();
    String name = names.get(column);
    Optional.ofNullable(hidden.get(name)).ifPresent(rules::add);
    if (!names.equals(knownNames)) {
      IntStream.range(0, known.size())
          .filter(was -> hidden.containsKey(knownNames.get(was)) && mayBe(column, was))
          .forEach(was -> rules.add(hidden.get(knownNames.get(was))));
      if (!knownNames.contains(name)) {
        patterns.forEach((pattern, rule) -> matching(pattern, rule, name).ifPresent(rules::add));
      }
    }
    int type = table.columns().get(column).type();
    boolean isText =
        type == Oids.TEXT
            || type == Oids.VARCHAR
            || known.stream()
                .map(one -> one.get("text_type"))
                .anyMatch(text -> !text.isNull() && text.intValue() == type);
    return rules.stream()
        .findFirst()
        .map(rule -> isText && rules.stream().allMatch(rule::equals) ? rule : Json.Null.VALUE);
  }

  /**
   * Whether a column may be the one that the definition has at that place. DDL moves a column only
   * to the left.
   */
  private boolean mayBe(int column, int was) {
    String name = names.get(column);
    if (namesNow.get(known.get(was).get("number").text()).equals(new Json.Str(name))) {
      return true;
    }
    int stillAt = names.indexOf(knownNames.get(was));
    boolean hasLeft = stillAt < 0 || stillAt > was;
    return hasLeft && column <= was && knownNames.indexOf(name) < column;
  }

  private Optional<Json> matching(String pattern, Json rule, String name) {
    try {
      if (PORTABLE.matcher(pattern).matches()) {
        return Optional.of(rule)
            .filter(
                any ->
                    Pattern.compile(pattern, Pattern.DOTALL | Pattern.UNICODE_CASE)
                        .matcher(table.qualifiedName() + "." + name)
                        .matches());
      }
      return Optional.of(Json.Null.VALUE);
    } catch (PatternSyntaxException e) {
      return Optional.of(Json.Null.VALUE);
    }
  }
}
