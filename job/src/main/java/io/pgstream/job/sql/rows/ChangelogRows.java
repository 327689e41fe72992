package io.pgstream.job.sql.rows;

import static java.util.Objects.requireNonNull;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.event.Header;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.pipeline.LazyEvent;
import io.pgstream.job.source.StreamUse;
import io.pgstream.job.source.TableSetup;
import io.pgstream.udfs.change.RowChange;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.Row;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** One table's rows as they change. */
@Internal
public final class ChangelogRows implements RowMaker {
  private static final long serialVersionUID = 1L;
  private final Changelog of;
  private final RowReader reader;
  private final RowReader keyReader;

  private boolean hasSkipped;

  public ChangelogRows(Changelog of, RowType fields) {
    this.of = of;
    reader = new RowReader(fields, of.json());
    keyReader = new RowReader(of.key(), of.json());
  }

  public Changelog of() {
    return of;
  }

  /** Whether it has left out a change, which a backfill must make up for. */
  public boolean hasSkipped() {
    return hasSkipped;
  }

  @Override
  public RowMaker reading(RowType fields) {
    return new ChangelogRows(of, fields);
  }

  @Override
  public ChangelogMode changelog() {
    return switch (of.shape()) {
      case UPSERT -> ChangelogMode.upsert(false);
      case RETRACT -> ChangelogMode.all();
      case APPEND -> ChangelogMode.insertOnly();
    };
  }

  @Override
  public StreamUse use(boolean isInteractive) {
    return of.start() == Changelog.Start.SNAPSHOT
        ? StreamUse.SNAPSHOT
        : isInteractive ? StreamUse.TEMPORARY : StreamUse.DURABLE;
  }

  @Override
  public void addTo(TableSetup setup) {
    setup.addChangelog(of.table(), of.start() == Changelog.Start.COMMITTED_OFFSET);
    if (of.wantsExistingRows()) {
      setup.requireBackfill(of.table(), "");
    }
  }

  /** A changelog's subscription has no expression that could fail later. */
  @Override
  public Event eventOf(LazyEvent input) {
    return input.withoutValue();
  }

  @Override
  public boolean wants(Event event) {
    return of.table().key().equals(event.subscription());
  }

  @Override
  public List<GenericRowData> rows(LazyEvent input, ConversionErrors faults) {
    Event event = input.withoutValue();
    if ("TRUNCATE".equals(event.operation())) {
      if (of.ignoresTruncate()) {
        return List.of();
      }
      throw new PgstreamException(
              event.table()
                  + " was truncated, and the log does not say which rows went. Empty the job's sinks and start it with no state, or keep those rows with 'scan.truncate' = 'ignore'.")
          .withoutRestart();
    }
    List<GenericRowData> rows = List.of();
    try {
      rows = rows(changeOf(input), faults);
    } catch (InvalidValueException e) {
      faults.misfit = e;
    }
    return faults.missing.isEmpty() || event.failure() != null
        ? rows
        : withoutColumn(event, rows, faults);
  }

  /** Whether an event has failed only for a value that is too large, and these rows need none. */
  public boolean canDoWithoutOmitted(
      Event event, List<GenericRowData> rows, ConversionErrors faults) {
    boolean needsOnlyTheKey =
        of.shape() == Changelog.Shape.UPSERT
            && rows.stream().allMatch(row -> row.getRowKind() == RowKind.DELETE);
    Failure failure = event.codedFailure();
    return failure != null
        && failure.code() == Failure.Code.LARGE_VALUE
        && faults.misfit == null
        && (of.key().getFieldCount() == 0 || event.key() != null)
        && (faults.missing.isEmpty() || needsOnlyTheKey);
  }

  private static RowChange changeOf(LazyEvent input) {
    return input
        .change()
        .filter(change -> change.before() != null || change.after() != null)
        .orElseThrow(() -> new InvalidValueException("it has no row"));
  }

  /** An update that changes the key becomes a delete and an insert. */
  private List<GenericRowData> rows(RowChange change, ConversionErrors faults) {
    Row before = change.before();
    Row after = change.after();
    if (before == null || after == null) {
      return List.of(row(before == null ? RowKind.INSERT : RowKind.DELETE, change, faults));
    } else if (!keyReader.isSameIn(change.schema(), before, after)) {
      return List.of(row(RowKind.DELETE, change, faults), row(RowKind.INSERT, change, faults));
    }
    return of.shape() == Changelog.Shape.UPSERT
        ? List.of(row(RowKind.UPDATE_AFTER, change, faults))
        : List.of(
            row(RowKind.UPDATE_BEFORE, change, faults), row(RowKind.UPDATE_AFTER, change, faults));
  }

  private static Row valuesOf(RowKind kind, RowChange change) {
    return requireNonNull(
        kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE ? change.before() : change.after());
  }

  private GenericRowData row(RowKind kind, RowChange change, ConversionErrors faults) {
    InvalidValueException earlier = faults.misfit;
    GenericRowData row = reader.read(change.schema(), valuesOf(kind, change), faults);
    row.setRowKind(kind);
    // Of a row that goes, an upsert stream needs only the key.
    if (kind == RowKind.DELETE && of.shape() == Changelog.Shape.UPSERT) {
      faults.misfit = earlier;
    }
    return row;
  }

  /**
   * A change from before this job was planned may lack a column that the table has since got, or
   * got back. Its delete still counts, and a backfill gives its row.
   */
  private List<GenericRowData> withoutColumn(
      Event event, List<GenericRowData> rows, ConversionErrors faults) {
    String column = faults.missing.get(0);
    if (event.commitLsn() >= of.plannedAt()) {
      throw RowMaker.missingColumn(
          event.table(), column, "Make the script and the table agree, and start the job again.");
    } else if (!of.canBeBackfilledAgain()
        || faults.misfit != null
        || !Collections.disjoint(faults.missing, of.key().getFieldNames())) {
      throw RowMaker.missingColumn(
          event.table(),
          column,
          "The change is older than the job, so start the job with no state.");
    }
    hasSkipped = true;
    return rows.stream().filter(row -> row.getRowKind() == RowKind.DELETE).toList();
  }

  @Override
  public @Nullable Object metadata(EventMetadata column, LazyEvent input, RowKind kind) {
    Event event = input.withoutValue();
    return switch (column) {
      case DATABASE_NAME -> StringData.fromString(of.database());
      case SCHEMA_NAME -> StringData.fromString(of.table().schema());
      case TABLE_NAME -> StringData.fromString(of.table().table());
      case ROW_KIND -> StringData.fromString(kind.shortString());
      case OP_TS ->
          TimestampData.fromEpochMillis(
              event.headers().stream().anyMatch(header -> header.name().equals(Header.BACKFILL))
                  ? 0
                  : event.commitMillis());
      case PAYLOAD -> column.of(input.event());
      default -> column.of(event);
    };
  }

  /** Of the row of that kind. It goes by Flink's values, since two texts can stand for one key. */
  public int hashOfKey(LazyEvent input, RowKind kind) {
    RowChange change = changeOf(input);
    try {
      return hashOf(
          keyReader.read(change.schema(), valuesOf(kind, change), new ConversionErrors()));
    } catch (InvalidValueException e) {
      // Only a row that shows its failure has no key.
      return 0;
    }
  }

  /** Not the row's own hash, which has its kind's and so differs from one JVM to the next. */
  private static int hashOf(GenericRowData row) {
    return Arrays.deepHashCode(
        IntStream.range(0, row.getArity()).mapToObj(row::getField).toArray());
  }
}
