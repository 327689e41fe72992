package io.pgstream.udfs.select;

import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Oids;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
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

  /** Among today's names, the key of the list of columns that are generated or hold whole rows. */
  private static final String DERIVED = "derived";

  private static final String UNKNOWN_FAMILY = "";
  private static final int FIRST_USER_OID = 16_384;

  private final Table table;
  private final Map<String, Json> hidden;
  private final Map<String, Json> patterns;
  private final List<Json> known;
  private final List<String> knownNames;
  private final List<String> names;
  private final Json namesNow;
  private final List<Json> likenesses;
  private final boolean isWatched;

  SecretColumns(Table table, Json secrets, Json namesNow) {
    this.table = table;
    this.namesNow = namesNow;
    hidden = secrets.get("hidden").fields();
    patterns = secrets.get("patterns").fields();
    known = secrets.get("columns").items();
    likenesses = secrets.get("likenesses").items();
    isWatched = !secrets.get("is_watched").text().equals("false");
    knownNames = known.stream().map(column -> column.get("name").text()).toList();
    names = table.columns().stream().map(Column::name).toList();
  }

  Optional<Json> ruleOf(int column) {
    List<Json> rules = new ArrayList<>();
    String name = names.get(column);
    Optional.ofNullable(hidden.get(name)).ifPresent(rules::add);
    IntStream.range(0, known.size())
        .filter(was -> hidden.containsKey(knownNames.get(was)) && mayBe(column, was))
        .forEach(was -> rules.add(hidden.get(knownNames.get(was))));
    if (!knownNames.contains(name)) {
      patterns.forEach((pattern, rule) -> matching(pattern, rule, name).ifPresent(rules::add));
      if (rules.isEmpty() && isSuspect(table.columns().get(column))) {
        rules.add(Json.Null.VALUE);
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

  /** Whether a column may be the one that the definition has at that place. */
  private boolean mayBe(int column, int was) {
    if (names.equals(knownNames) && isWatched) {
      return false;
    }
    String name = names.get(column);
    Json nameNow = nameNow(was);
    if (nameNow.equals(new Json.Str(name))) {
      return true;
    } else if (!mayHaveMoved(was, column)) {
      return false;
    }
    boolean looksUnmoved = was < names.size() && names.get(was).equals(knownNames.get(was));
    if (looksUnmoved) {
      // Its name may have gone to a newer column. Today's catalog would show that it was renamed.
      return !nameNow.isNull()
          && !nameNow.text().equals(knownNames.get(was))
          && hasItsType(column, was)
          && hasNewerColumnNow();
    }
    int stillAt = names.indexOf(knownNames.get(was));
    boolean hasLeft = stillAt < 0 || stillAt > was;
    // A column that shows the name of one at or after its place is that one, unless it is like the
    // secret.
    return (hasLeft && knownNames.indexOf(name) < column)
        || ((hasLeft || isRenamed(was)) && hasItsType(column, was));
  }

  private Json nameNow(int was) {
    return namesNow.get(known.get(was).get("number").text());
  }

  private boolean isRenamed(int was) {
    return !nameNow(was).equals(new Json.Str(knownNames.get(was)));
  }

  /** A column moves only to the left, as others are dropped. Those that exist today were not. */
  private boolean mayHaveMoved(int was, int column) {
    long before = IntStream.range(0, was).filter(other -> !nameNow(other).isNull()).count();
    long after =
        IntStream.range(was + 1, known.size()).filter(other -> !nameNow(other).isNull()).count();
    return column <= was && column >= before && names.size() - 1 - column >= after;
  }

  private boolean hasNewerColumnNow() {
    int last = known.get(known.size() - 1).get("number").intValue();
    return namesNow.fields().keySet().stream()
        .anyMatch(number -> !number.equals(DERIVED) && Integer.parseInt(number) > last);
  }

  /** A definition of 0.2.0 has no types. */
  private boolean hasItsType(int column, int was) {
    Json type = known.get(was).get("type");
    return type.isNull()
        || isOfFamily(table.columns().get(column).type(), familyOf(type.intValue()));
  }

  /** As {@code pgstream.suspects} will judge a new column, as far as the log shows. */
  private boolean isSuspect(Column column) {
    String name = column.name().toLowerCase(Locale.ROOT);
    return namesNow.get(DERIVED).items().contains(new Json.Str(column.name()))
        || likenesses.stream()
            .filter(secret -> isOfFamily(column.type(), secret.get("type").text()))
            .anyMatch(
                secret ->
                    secret.get("is_exact").text().equals("true")
                        ? name.equals(secret.get("name").text())
                        : name.contains(secret.get("name").text()));
  }

  private static boolean isOfFamily(int type, String family) {
    return family.equals(UNKNOWN_FAMILY)
        || familyOf(type).equals(UNKNOWN_FAMILY)
        || familyOf(type).equals(family);
  }

  /** As {@code pgstream.type_family} names it. */
  private static String familyOf(int type) {
    return switch (type) {
      case Oids.TEXT, Oids.VARCHAR, Oids.BPCHAR -> "text";
      case Oids.INT2, Oids.INT4, Oids.INT8, Oids.FLOAT4, Oids.FLOAT8, Oids.NUMERIC -> "number";
      default ->
          Integer.toUnsignedLong(type) < FIRST_USER_OID ? Integer.toString(type) : UNKNOWN_FAMILY;
    };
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
