package io.pgstream.udfs.change;

import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.PgType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * What one subscription sends of one version of a table.
 *
 * @param subscription its key
 * @param columns those that are sent, with no excluded one among them
 * @param key the primary key, also if its columns are not sent; empty if there is none
 * @param extensions the names of the computed fields that stand beside the columns
 * @param logged null unless the rows have Postgres's own text, from the log or a backfill
 */
@Internal
public record RowSchema(
    String subscription,
    String schemaName,
    String tableName,
    List<Field> columns,
    List<Field> key,
    Set<String> extensions,
    @Nullable Logged logged) {
  /**
   * @param number Postgres's own, which a rename keeps; 0 if the column is newer than the
   *     definition
   * @param modifier its length or precision, or -1
   * @param index its place in a {@link Row}
   */
  public record Field(String name, int number, PgType type, int modifier, int index) {}

  /** All that the log says of the table, as the subscription may see it. */
  public record Logged(Table table, Definition definition, Subscription subscription) {}

  public static RowSchema of(
      Table table, Definition definition, Subscription subscription, Set<String> extensions) {
    List<String> sent =
        table.columns().stream().map(Column::name).filter(subscription::includes).toList();
    return new RowSchema(
        subscription.key(),
        table.schema(),
        table.name(),
        fields(table, definition, sent),
        fields(table, definition, definition.primaryKey()),
        extensions,
        new Logged(table, definition, subscription));
  }

  /** Names that the table does not have are left out. */
  public static List<Field> fields(Table table, Definition definition, List<String> names) {
    List<Field> fields = new ArrayList<>();
    for (String name : names) {
      int index = table.indexOf(name);
      if (index >= 0) {
        Column column = table.columns().get(index);
        Json number = definition.numbers().get(name);
        fields.add(
            new Field(
                name,
                number.isNull() ? 0 : number.intValue(),
                definition.types().resolve(column.type()),
                column.modifier(),
                index));
      }
    }
    return fields;
  }

  public String qualifiedName() {
    return schemaName + "." + tableName;
  }
}
