package io.pgstream.job.sql.scan;

import static java.util.Objects.requireNonNull;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.store.SubscriptionName;
import io.pgstream.job.sql.rows.ChangelogRows;
import io.pgstream.job.sql.rows.ConversionErrors;
import io.pgstream.job.sql.rows.EventRows;
import io.pgstream.udfs.json.InvalidValueException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.OutputTag;
import org.apache.flink.util.clock.RelativeClock;
import org.apache.flink.util.clock.SystemClock;
import org.jspecify.annotations.Nullable;

/** Turns events into a table's rows, and the source's clock into the table's watermark. */
@Internal
public final class RowsOperator extends AbstractStreamOperator<RowData>
    implements OneInputStreamOperator<Event, RowData> {
  static final OutputTag<Event> FAILED = new OutputTag<>("failed", Event.TYPE);

  private static final long serialVersionUID = 1L;

  private final Scan scan;
  private final JobRun run;
  private final boolean hasDeadLetters;
  private final boolean isAppendOnly;

  /** Only while the job is put together. */
  private final transient SharedReader reader;

  private transient boolean hasAskedForRows;

  private transient @Nullable WatermarkGenerator<RowData> generator;

  @SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
  private transient Marks marks;

  RowsOperator(Scan scan, SharedReader reader, boolean hasDeadLetters) {
    this.scan = scan;
    this.reader = reader;
    this.hasDeadLetters = hasDeadLetters;
    run = reader.run();
    isAppendOnly = scan.maker().changelog().containsOnly(RowKind.INSERT);
  }

  public static Optional<RowsOperator> of(Transformation<?> step) {
    return step instanceof OneInputTransformation<?, ?> one
            && one.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
            && factory.getOperator() instanceof RowsOperator rows
        ? Optional.of(rows)
        : Optional.empty();
  }

  public Scan scan() {
    return scan;
  }

  public SharedReader reader() {
    return reader;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    if (scan.keepsState()) {
      ListState<Map<String, Long>> sentColumns =
          context
              .getOperatorStateStore()
              .getUnionListState(
                  new ListStateDescriptor<>("sent-columns-1", Types.MAP(Types.STRING, Types.LONG)));
      if (scan.maker() instanceof EventRows events) {
        sentColumns
            .get()
            .forEach(
                restored ->
                    restored.forEach(
                        (column, since) -> events.sentSince().merge(column, since, Math::min)));
        sentColumns.update(List.of(events.sentSince()));
      }
    }
  }

  @Override
  public void open() {
    WatermarkStrategy<RowData> strategy = scan.watermarks();
    marks = new Marks();
    generator = strategy == null ? null : strategy.createWatermarkGenerator(marks);
  }

  @Override
  public void processElement(StreamRecord<Event> record) {
    Event event = record.getValue();
    if (!scan.maker().wants(event)) {
      return;
    }
    List<GenericRowData> rows = List.of();
    ConversionErrors faults = new ConversionErrors();
    try {
      rows = scan.maker().rows(event, faults);
    } catch (InvalidValueException e) {
      faults.misfit = e;
    }
    if (faults.misfit != null) {
      event =
          event.withFailure(
              new Failure(Failure.Code.INVALID_VALUE, String.valueOf(faults.misfit.getMessage())));
    }
    if (!hasAskedForRows
        && scan.maker() instanceof ChangelogRows changelog
        && changelog.hasSkipped()) {
      askForRows(changelog.of().table());
    }
    String failure =
        event.failure() != null
                && scan.maker() instanceof ChangelogRows changelog
                && changelog.canDoWithoutOmitted(event, rows, faults)
            ? null
            : event.failure();
    if (failure != null && (rows.isEmpty() || !scan.showsFailures())) {
      if (!hasDeadLetters) {
        // Postgres's reason for a failed expression can quote a value.
        String reason =
            record.getValue().failure() == null
                ? failure
                : requireNonNull(event.codedFailure()).code() == Failure.Code.LARGE_VALUE
                    ? "in " + event.table() + ", " + failure
                    : "its subscription marked it as failed";
        throw new PgstreamException(
                "Event "
                    + event.id()
                    + " cannot be a row: "
                    + reason
                    + ". To receive such events, add the column: failure STRING METADATA.")
            .withoutRestart();
      }
      output.collect(FAILED, new StreamRecord<>(event));
      return;
    }
    for (GenericRowData physical : rows) {
      GenericRowData row = scan.row(physical, event, isAppendOnly);
      output.collect(new StreamRecord<>(row, event.commitMillis()));
      if (generator != null) {
        generator.onEvent(row, event.commitMillis(), marks);
      }
    }
  }

  /**
   * Before the next checkpoint, so that a crash cannot lose it. One backfill covers all older
   * changes.
   */
  private void askForRows(SubscriptionName table) {
    try (Database database = Database.openWithTimeout(run.postgres())) {
      run.store(database).backfills().restart(table.key());
    }
    hasAskedForRows = true;
  }

  /**
   * The table's expression is shown a row that has only the time, so it moves on a quiet stream
   * too.
   */
  @Override
  public void processWatermark(Watermark mark) throws Exception {
    if (generator == null || mark.getTimestamp() == Long.MAX_VALUE) {
      super.processWatermark(mark);
      return;
    }
    Optional<GenericRowData> time = scan.timeAlone(mark.getTimestamp());
    if (time.isPresent()) {
      generator.onEvent(time.get(), mark.getTimestamp(), marks);
    }
    generator.onPeriodicEmit(marks);
  }

  private final class Marks implements WatermarkOutput, WatermarkGeneratorSupplier.Context {
    private long emitted = Long.MIN_VALUE;

    @Override
    public void emitWatermark(org.apache.flink.api.common.eventtime.Watermark mark) {
      if (mark.getTimestamp() > emitted) {
        emitted = mark.getTimestamp();
        output.emitWatermark(new Watermark(emitted));
      }
    }

    @Override
    public void markIdle() {}

    @Override
    public void markActive() {}

    @Override
    public MetricGroup getMetricGroup() {
      return metrics;
    }

    @Override
    public RelativeClock getInputActivityClock() {
      return SystemClock.getInstance();
    }
  }
}
