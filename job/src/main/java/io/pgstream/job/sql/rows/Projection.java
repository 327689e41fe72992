package io.pgstream.job.sql.rows;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The fields that a query uses, which may lie inside others.
 *
 * @param read the declared type, less all that is not used
 * @param places where each of the query's fields is in that
 */
@Internal
public record Projection(RowType read, int[][] places) implements Serializable {
  public static Projection all(RowType declared) {
    return of(
        declared,
        IntStream.range(0, declared.getFieldCount())
            .mapToObj(i -> new int[] {i})
            .toArray(int[][]::new));
  }

  /**
   * @param paths each a field's index in the declared type, then in that field, and so on
   */
  public static Projection of(RowType declared, int[][] paths) {
    RowType read = prune(declared, List.of(paths), 0);
    return new Projection(
        read, Stream.of(paths).map(path -> locate(path, declared, read)).toArray(int[][]::new));
  }

  private static RowType prune(RowType type, List<int[]> paths, int depth) {
    List<RowType.RowField> fields = new ArrayList<>();
    paths.stream()
        .collect(Collectors.groupingBy(path -> path[depth], TreeMap::new, Collectors.toList()))
        .forEach(
            (index, through) -> {
              RowType.RowField field = type.getFields().get(index);
              fields.add(
                  through.stream().anyMatch(path -> path.length == depth + 1)
                      ? field
                      : new RowType.RowField(
                          field.getName(), prune((RowType) field.getType(), through, depth + 1)));
            });
    return new RowType(type.isNullable(), fields);
  }

  private static int[] locate(int[] path, RowType declared, RowType read) {
    int[] place = new int[path.length];
    LogicalType from = declared;
    LogicalType to = read;
    for (int depth = 0; depth < path.length; depth++) {
      place[depth] =
          ((RowType) to).getFieldIndex(((RowType) from).getFieldNames().get(path[depth]));
      from = from.getChildren().get(path[depth]);
      to = to.getChildren().get(place[depth]);
    }
    return place;
  }

  /** A field of the query, from a row of the type that is read. */
  public @Nullable Object get(GenericRowData row, int field) {
    Object value = row;
    for (int index : places[field]) {
      value = value == null ? null : ((GenericRowData) value).getField(index);
    }
    return value;
  }
}
