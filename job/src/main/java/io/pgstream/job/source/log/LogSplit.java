package io.pgstream.job.source.log;

import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.store.StoredFormats;
import io.pgstream.job.postgres.store.StreamRow;
import io.pgstream.job.source.backfill.BackfillProgress;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/**
 * The source's whole state, as its one split.
 *
 * @param timeline the one on which the position was read
 * @param acknowledged what the stream's row had recorded as delivered, which never goes back
 * @param previousEnd where the last commit that was read ends, for Debezium's {@code sequence}
 * @param definitions those in force at the position, by table oid
 * @param omittedHash set if the definitions are left out, since the stream's row has them; their
 *     hash
 * @param notYetVisible transactions that have been emitted, but that other sessions could not see
 *     yet
 * @param backfilledStates which SQL tables have been given their existing rows, as {@code
 *     TableSetup} names them
 */
@Internal
public record LogSplit(
    UUID streamIdentity,
    int generation,
    int timeline,
    Position position,
    Lsn acknowledged,
    long previousEnd,
    Map<Integer, String> definitions,
    @Nullable Integer omittedHash,
    Map<String, BackfillProgress> backfills,
    Set<Integer> notYetVisible,
    Set<String> backfilledStates)
    implements SourceSplit {
  /** Where a stream begins. All definitions follow in the log. */
  static LogSplit startOf(StreamRow stream) {
    return at(stream, stream.timeline(), stream.start(), stream.startDefinitions());
  }

  /** A split with no progress but its position, which is between two transactions. */
  public static LogSplit at(
      StreamRow stream, int timeline, Lsn lsn, Map<Integer, String> definitions) {
    return new LogSplit(
        stream.identity(),
        stream.generation(),
        timeline,
        new Position(lsn, 0, 0),
        lsn,
        0,
        definitions,
        null,
        Map.of(),
        Set.of(),
        Set.of());
  }

  /**
   * Whether each of these states of a subscribed table has been given the table's existing rows.
   */
  public boolean hasBackfilled(Set<String> states) {
    return backfilledStates.containsAll(states)
        || backfilledStates.contains(StoredFormats.ALL_SUBSCRIBED_TABLES);
  }

  /** For a checkpoint, which would otherwise write them all twice a second. */
  public LogSplit withoutDefinitions() {
    return with(Map.of(), definitions.hashCode());
  }

  LogSplit withDefinitions(Map<Integer, String> recorded) {
    return with(recorded, null);
  }

  private LogSplit with(Map<Integer, String> given, @Nullable Integer hash) {
    return new LogSplit(
        streamIdentity,
        generation,
        timeline,
        position,
        acknowledged,
        previousEnd,
        given,
        hash,
        backfills,
        notYetVisible,
        backfilledStates);
  }

  @Override
  public String splitId() {
    return "log";
  }
}
