package io.pgstream.job.table;

import io.pgstream.event.Event;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.OutputTag;
import org.apache.flink.util.clock.RelativeClock;
import org.apache.flink.util.clock.SystemClock;
import org.jspecify.annotations.Nullable;

/** Turns events into a table's rows, and the source's clock into the table's watermark. */
final class RowsOperator extends AbstractStreamOperator<RowData>
    implements OneInputStreamOperator<Event, RowData> {
  static final OutputTag<Event> FAILED = new OutputTag<>("failed", Event.TYPE);

  private static final long serialVersionUID = 1L;

  private final RowMaker maker;
  private final List<EventMetadata> metadata;
  private final boolean hasDeadLetters;

  /** The table's own expression; null for the source's watermark. */
  private final @Nullable WatermarkStrategy<RowData> strategy;

  private transient @Nullable WatermarkGenerator<RowData> generator;

  @SuppressWarnings("NullAway.Init") // Flink calls open before anything else.
  private transient Marks marks;

  RowsOperator(
      RowMaker maker,
      List<EventMetadata> metadata,
      @Nullable WatermarkStrategy<RowData> strategy,
      boolean hasDeadLetters) {
    this.maker = maker;
    this.metadata = metadata;
    this.strategy = strategy;
    this.hasDeadLetters = hasDeadLetters;
  }

  @Override
  public void open() {
    marks = new Marks();
    generator = strategy == null ? null : strategy.createWatermarkGenerator(marks);
  }

  @Override
  public void processElement(StreamRecord<Event> record) {
    Event event = record.getValue();
    List<GenericRowData> rows = List.of();
    List<InvalidValueException> misfits = new ArrayList<>(0);
    try {
      rows = maker.rows(event, misfits::add);
    } catch (InvalidValueException e) {
      misfits.add(0, e);
    }
    if (!misfits.isEmpty()) {
      event = event.withFailure(String.valueOf(misfits.get(0).getMessage()));
    }
    String failure = event.failure();
    if (failure != null && (rows.isEmpty() || !metadata.contains(EventMetadata.FAILURE))) {
      if (!hasDeadLetters) {
        // Postgres's reason for a failed expression can quote a value.
        String reason =
            record.getValue().failure() == null ? failure : "its subscription marked it as failed";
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
      GenericRowData row = withMetadata(physical, event);
      output.collect(new StreamRecord<>(row, event.commitMillis()));
      if (generator != null) {
        generator.onEvent(row, event.commitMillis(), marks);
      }
    }
  }

  private GenericRowData withMetadata(GenericRowData physical, Event event) {
    GenericRowData row =
        new GenericRowData(physical.getRowKind(), physical.getArity() + metadata.size());
    for (int i = 0; i < row.getArity(); i++) {
      row.setField(
          i,
          i < physical.getArity()
              ? physical.getField(i)
              : metadata.get(i - physical.getArity()).of(event));
    }
    return row;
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
    GenericRowData time = new GenericRowData(maker.type().getFieldCount() + metadata.size());
    if (metadata.contains(EventMetadata.COMMIT_TIME)) {
      time.setField(
          maker.type().getFieldCount() + metadata.indexOf(EventMetadata.COMMIT_TIME),
          TimestampData.fromEpochMillis(mark.getTimestamp()));
    }
    int timestamp = maker instanceof RowMaker.Events ? maker.type().getFieldIndex("timestamp") : -1;
    if (timestamp >= 0) {
      time.setField(
          timestamp,
          FromJson.convert(
              new Json.Num(BigDecimal.valueOf(mark.getTimestamp())),
              maker.type().getTypeAt(timestamp),
              "timestamp"));
    }
    if (maker.type().getChildren().stream().allMatch(LogicalType::isNullable)
        || metadata.contains(EventMetadata.COMMIT_TIME)) {
      generator.onEvent(time, mark.getTimestamp(), marks);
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
