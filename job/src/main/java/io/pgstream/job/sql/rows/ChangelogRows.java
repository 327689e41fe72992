package io.pgstream.job.sql.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.event.Header;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.source.StreamUse;
import io.pgstream.job.source.TableSetup;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.JsonText;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
  private static final byte[] NEW = "new".getBytes(UTF_8);
  private static final byte[] OLD = "old".getBytes(UTF_8);

  private final Changelog of;
  private final RowReader reader;
  private final RowReader keyReader;
  private final byte[][] key;
  private boolean hasSkipped;

  public ChangelogRows(Changelog of, RowType fields) {
    this.of = of;
    reader = new RowReader(fields, of.json());
    keyReader = new RowReader(of.key(), of.json());
    key =
        of.key().getFieldNames().stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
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

  @Override
  public boolean wants(Event event) {
    return of.table().key().equals(event.subscription());
  }

  @Override
  public List<GenericRowData> rows(Event event, ConversionErrors faults) {
    if ("TRUNCATE".equals(event.operation())) {
      if (of.ignoresTruncate()) {
        return List.of();
      }
      throw new PgstreamException(
              event.table()
                  + " was truncated, and the log does not say which rows went. Empty the job's sinks and start it with no state, or keep those rows with 'scan.truncate' = 'ignore'.")
          .withoutRestart();
    }
    JsonText envelope = RowMaker.text(event);
    JsonText before = envelope.get(OLD);
    JsonText after = envelope.get(NEW);
    List<GenericRowData> rows = List.of();
    try {
      rows = rows(before, after, faults);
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
        && (key.length == 0 || event.key() != null)
        && (faults.missing.isEmpty() || needsOnlyTheKey);
  }

  private List<GenericRowData> rows(JsonText before, JsonText after, ConversionErrors faults) {
    if (before.isNull() || after.isNull()) {
      return List.of(
          before.isNull()
              ? row(RowKind.INSERT, after, faults)
              : row(RowKind.DELETE, before, faults));
    } else if (key.length > 0 && !hasSameKey(before, after)) {
      return List.of(row(RowKind.DELETE, before, faults), row(RowKind.INSERT, after, faults));
    }
    return of.shape() == Changelog.Shape.UPSERT
        ? List.of(row(RowKind.UPDATE_AFTER, after, faults))
        : List.of(
            row(RowKind.UPDATE_BEFORE, before, faults), row(RowKind.UPDATE_AFTER, after, faults));
  }

  private GenericRowData row(RowKind kind, JsonText values, ConversionErrors faults) {
    InvalidValueException earlier = faults.misfit;
    GenericRowData row = reader.read(values, faults);
    row.setRowKind(kind);
    // Of a row that goes, an upsert stream needs only the key.
    if (kind == RowKind.DELETE && of.shape() == Changelog.Shape.UPSERT) {
      faults.misfit = earlier;
    }
    return row;
  }

  private boolean hasSameKey(JsonText before, JsonText after) {
    return Stream.of(key).allMatch(column -> before.get(column).isSameAs(after.get(column)));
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
  public @Nullable Object metadata(EventMetadata column, Event event, RowKind kind) {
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
      default -> column.of(event);
    };
  }

  /** An update that changes the key becomes a delete and an insert. */
  @Override
  public List<Event> byKey(Event event) {
    JsonText envelope = RowMaker.text(event);
    JsonText before = envelope.get(OLD);
    JsonText after = envelope.get(NEW);
    return before.isNull() || after.isNull() || hasSameKey(before, after)
        ? List.of(event)
        : List.of(
            event.withValue(envelope("old", before)), event.withValue(envelope("new", after)));
  }

  private static byte[] envelope(String field, JsonText row) {
    return row.writeTo(new JsonBuffer().raw('{').field(field)).raw('}').take();
  }

  /** By Flink's values, since two texts can stand for one key. */
  @Override
  public int hashOfKey(Event event) {
    JsonText envelope = RowMaker.text(event);
    JsonText after = envelope.get(NEW);
    try {
      return hashOf(
          keyReader.read(after.isNull() ? envelope.get(OLD) : after, new ConversionErrors()));
    } catch (InvalidValueException e) {
      // It makes no row, so any subtask can say why.
      return 0;
    }
  }

  /** Not the row's own hash, which has its kind's and so differs from one JVM to the next. */
  private static int hashOf(GenericRowData row) {
    return Arrays.deepHashCode(
        IntStream.range(0, row.getArity()).mapToObj(row::getField).toArray());
  }
}
