package io.pgstream.job.table;

import io.pgstream.job.config.Config;
import io.pgstream.job.store.StreamRow;
import java.util.List;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A table that reads a stream, before the planner has pushed anything into it.
 *
 * @param script as in {@link StreamRow#script}
 * @param isParallel whether it may run at the job's parallelism
 * @param warnings logged once the table is read
 */
record Declared(
    TableOptions options,
    RowMaker maker,
    DataType physical,
    boolean showsFailures,
    boolean isParallel,
    @Nullable Long script,
    boolean isFromFirstRelease,
    List<String> warnings) {

  static final ConfigOption<String> ORDER =
      ConfigOptions.key("scan.order")
          .stringType()
          .noDefaultValue()
          .withDescription("commit, or key to run at the job's parallelism");

  static Declared of(
      DynamicTableFactory.Context context,
      TableOptions options,
      RowMaker maker,
      Optional<StreamRow> stream,
      @Nullable Long catalog,
      List<String> warnings) {
    return new Declared(
        options,
        maker,
        context.getPhysicalRowDataType(),
        declares(context, EventMetadata.FAILURE),
        options.choice(ORDER, "commit", "key").equals("key"),
        options.file().map(Config::streamId).orElse(catalog),
        stream.filter(StreamRow::isFromFirstRelease).isPresent(),
        warnings);
  }

  static boolean declares(DynamicTableFactory.Context context, EventMetadata wanted) {
    return context.getCatalogTable().getResolvedSchema().getColumns().stream()
        .anyMatch(
            column ->
                column instanceof org.apache.flink.table.catalog.Column.MetadataColumn metadata
                    && metadata
                        .getMetadataKey()
                        .orElse(metadata.getName())
                        .equalsIgnoreCase(wanted.name()));
  }

  /** Rows with no key have no order but that. */
  Declared inCommitOrder() {
    return new Declared(
        options, maker, physical, showsFailures, false, script, isFromFirstRelease, warnings);
  }

  /**
   * Pushing columns down changes the plan, and with it the state that a job of 0.1.0 has stored.
   */
  StreamTable source() {
    return isFromFirstRelease ? new StreamTable(this) : new ProjectedTable(this);
  }
}
