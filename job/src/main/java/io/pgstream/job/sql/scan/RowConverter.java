package io.pgstream.job.sql.scan;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.pipeline.LazyEvent;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.sql.rows.ChangelogRows;
import io.pgstream.job.sql.rows.ConversionErrors;
import io.pgstream.udfs.json.InvalidValueException;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * Turns an event into a table's rows. One that cannot be a row becomes a dead letter, or ends the
 * job.
 */
final class RowConverter implements RowsOperator.Input<LazyEvent> {
  private static final long serialVersionUID = 1L;

  private final Scan scan;
  private final JobRun run;
  private final boolean hasDeadLetters;
  private final boolean isAppendOnly;
  private transient boolean hasAskedForRows;

  RowConverter(Scan scan, JobRun run, boolean hasDeadLetters) {
    this.scan = scan;
    this.run = run;
    this.hasDeadLetters = hasDeadLetters;
    isAppendOnly = scan.maker().changelog().containsOnly(RowKind.INSERT);
  }

  @Override
  public void read(LazyEvent input, Consumer<RowData> rows, Consumer<Event> deadLetters) {
    convert(input, (kind, row) -> rows.accept(row), deadLetters);
  }

  /**
   * @param out takes each row with the kind that it has in a changelog
   */
  void convert(LazyEvent input, BiConsumer<RowKind, RowData> out, Consumer<Event> deadLetters) {
    if (!scan.maker().wants(input.withoutValue())) {
      return;
    }
    List<GenericRowData> rows = List.of();
    ConversionErrors errors = new ConversionErrors();
    try {
      rows = scan.maker().rows(input, errors);
    } catch (InvalidValueException e) {
      errors.misfit = e;
    }
    Event event = scan.maker().eventOf(input);
    Failure failure = event.codedFailure();
    boolean isHarmless = false;
    if (scan.maker() instanceof ChangelogRows changelog) {
      askForSkippedRows(changelog);
      isHarmless = changelog.canDoWithoutOmitted(event, rows, errors);
    }
    if (failure == null && errors.misfit != null) {
      failure = new Failure(Failure.Code.INVALID_VALUE, String.valueOf(errors.misfit.getMessage()));
    }
    if (failure == null || isHarmless || (scan.showsFailures() && !rows.isEmpty())) {
      String reason = failure == null ? null : failure.reason();
      for (GenericRowData physical : rows) {
        out.accept(physical.getRowKind(), scan.row(physical, input, reason, isAppendOnly));
      }
    } else if (hasDeadLetters) {
      deadLetters.accept(input.event().withFailure(failure));
    } else {
      throw stopAt(event, failure);
    }
  }

  private static RuntimeException stopAt(Event event, Failure failure) {
    // Postgres's reason for a failed expression can quote a value.
    String reason =
        event.failure() == null
            ? failure.reason()
            : failure.code() == Failure.Code.LARGE_VALUE
                ? "in " + event.table() + ", " + failure.reason()
                : "its subscription marked it as failed";
    return new PgstreamException(
            "Event "
                + event.id()
                + " cannot be a row: "
                + reason
                + ". To receive such events, add the column: failure STRING METADATA.")
        .withoutRestart();
  }

  /**
   * Before the next checkpoint, so that a crash cannot lose it. One backfill covers all older
   * changes.
   */
  private void askForSkippedRows(ChangelogRows changelog) {
    if (!hasAskedForRows && changelog.hasSkipped()) {
      try (Database database = Database.openWithTimeout(run.postgres())) {
        run.store(database).backfills().restart(changelog.of().table().key());
      }
      hasAskedForRows = true;
    }
  }
}
