package io.pgstream.job.table;

import io.pgstream.api.PgstreamSink;
import io.pgstream.api.PgstreamSource;
import io.pgstream.job.config.FlinkSettings;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.stream.Installer;
import io.pgstream.job.submit.Submission;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A table that reads a stream. It runs at parallelism 1, and so do the filters, projections and
 * sinks that follow it, which keeps commit order across all of the stream's tables.
 */
final class StreamTable
    implements ScanTableSource,
        SupportsReadingMetadata,
        SupportsSourceWatermark,
        SupportsWatermarkPushDown {
  private final TableOptions options;
  private final RowMaker maker;
  private final Consumer<Database> subscribe;
  private DataType produced;
  private List<EventMetadata> metadata = List.of();
  private @Nullable WatermarkStrategy<RowData> watermarks;

  /**
   * @param subscribe runs once the stream is installed
   */
  StreamTable(
      TableOptions options, RowMaker maker, DataType produced, Consumer<Database> subscribe) {
    this.options = options;
    this.maker = maker;
    this.produced = produced;
    this.subscribe = subscribe;
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    TypeInformation<RowData> type = context.createTypeInformation(produced);
    return new DataStreamScanProvider() {
      @Override
      public DataStream<RowData> produceDataStream(
          ProviderContext provider, StreamExecutionEnvironment env) {
        return Submission.with(submission -> read(env, submission, type));
      }

      @Override
      public boolean isBounded() {
        return false;
      }
    };
  }

  private DataStream<RowData> read(
      StreamExecutionEnvironment env, Submission submission, TypeInformation<RowData> type) {
    FlinkSettings.requireSafe(env.getConfiguration());
    long stream = options.streamId();
    try (Database database = Database.open(options.postgres())) {
      new Installer(database, stream).installIfMissing();
      subscribe.accept(database);
    }
    PgstreamSource source = PgstreamSource.builder().setAll(options.values()).build();
    // Flink refuses a job in which two operators have one uid, and quotes it.
    String uid = "pgstream-" + stream + "-which-only-one-table-may-read";
    boolean deadLetters = submission.config().isPresent();
    SingleOutputStreamOperator<RowData> rows =
        source
            .addTo(env, 1, uid)
            .transform(
                "Make rows", type, new RowsOperator(maker, metadata, watermarks, deadLetters))
            .uid(uid + "-rows")
            .setParallelism(1);
    if (deadLetters) {
      submission
          .branches()
          .add(
              rows.getSideOutput(RowsOperator.FAILED)
                  .sinkTo(PgstreamSink.builder().setAll(options.values()).setSource(source).build())
                  .name("Dead letters")
                  .uid(uid + "-dead-letters")
                  .setParallelism(1)
                  .getTransformation());
    }
    return rows;
  }

  @Override
  public ChangelogMode getChangelogMode() {
    return maker.changelog();
  }

  @Override
  public Map<String, DataType> listReadableMetadata() {
    return EventMetadata.listed(column -> true);
  }

  @Override
  public void applyReadableMetadata(List<String> keys, DataType type) {
    metadata = EventMetadata.named(keys);
    produced = type;
  }

  /** So that all statements scan the table alike, and Flink gives them one reader. */
  @Override
  public boolean supportsMetadataProjection() {
    return false;
  }

  @Override
  public void applySourceWatermark() {
    watermarks = null;
  }

  @Override
  public void applyWatermark(WatermarkStrategy<RowData> strategy) {
    watermarks = strategy;
  }

  @Override
  public DynamicTableSource copy() {
    StreamTable copy = new StreamTable(options, maker, produced, subscribe);
    copy.metadata = metadata;
    copy.watermarks = watermarks;
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "pgstream";
  }
}
