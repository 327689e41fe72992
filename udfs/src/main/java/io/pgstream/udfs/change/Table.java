package io.pgstream.udfs.change;

import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * A table at one point in the log.
 *
 * @param definition its row of {@code pgstream.definitions}, as JSON
 * @param laterTypes types that the definition lacks, or that have been altered since it was
 *     written, as JSON
 */
@Internal
public record Table(
    int oid,
    String schema,
    String name,
    List<Column> columns,
    String definition,
    String laterTypes) {

  public boolean isOutbox() {
    return schema.equals("pgstream") && name.equals("events");
  }

  /** Under another schema and name, if they are given. */
  public Table named(List<String> names) {
    return names.isEmpty()
        ? this
        : new Table(oid, names.get(0), names.get(1), columns, definition, laterTypes);
  }

  public String qualifiedName() {
    return schema + "." + name;
  }

  /** The place of a column in this table's rows, or -1. */
  public int indexOf(String column) {
    for (int i = 0; i < columns.size(); i++) {
      if (columns.get(i).name().equals(column)) {
        return i;
      }
    }
    return -1;
  }
}
