package io.pgstream.job.sql.scan;

import io.pgstream.job.sql.rows.EventRows;
import io.pgstream.job.sql.rows.Projection;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** A table that converts only the values that the query uses. */
final class ProjectedTable extends StreamTable
    implements SupportsProjectionPushDown, SupportsLimitPushDown {
  ProjectedTable(DeclaredTable declared) {
    super(declared);
  }

  @Override
  public boolean supportsNestedProjection() {
    return declared.maker() instanceof EventRows;
  }

  @Override
  public void applyProjection(int[][] paths, DataType type) {
    projection = Projection.of((RowType) declared.physical().getLogicalType(), paths);
    produced = type;
  }

  /** Flink still applies it. It only lets an interactive query end. */
  @Override
  public void applyLimit(long rows) {
    limit = rows;
  }
}
