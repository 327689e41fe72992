package io.pgstream.job.source;

import io.pgstream.job.backfill.Progress;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.postgres.Slot;
import io.pgstream.udfs.json.JsonBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Releases the log that Kafka has. A completed checkpoint is too early for that, since one
 * subtask's commit can still fail.
 */
final class Acknowledger {
  private static final int LATER_CHECKPOINTS = 2;

  /** Each acknowledgement is itself a write, so with no sink to pace them they take a rest. */
  private static final Duration REST = Duration.ofSeconds(3);

  /** What a checkpoint covers. */
  record Covered(
      Lsn log, Map<Integer, String> definitions, Map<String, Progress> backfills, long takenAt) {}

  private final Run run;
  private final Acknowledgement mode;
  private final Database database;
  private final Consumer<Covered> acknowledge;
  private final ConcurrentNavigableMap<Long, Covered> positions = new ConcurrentSkipListMap<>();
  private final Deque<Long> lastCompleted = new ArrayDeque<>();
  private @Nullable Map<Integer, String> recorded;
  private volatile long settled = -1;
  private long restsUntil = System.nanoTime();

  Acknowledger(Run run, Acknowledgement mode, Database database, Consumer<Covered> acknowledge) {
    this.run = run;
    this.mode = mode;
    this.database = database;
    this.acknowledge = acknowledge;
  }

  void checkpointed(long checkpoint, LogSplit state) {
    positions.put(
        checkpoint,
        new Covered(
            state.position().lsn(), state.definitions(), state.backfills(), System.nanoTime()));
  }

  void completed(long checkpoint) {
    lastCompleted.addLast(checkpoint);
    if (lastCompleted.size() > LATER_CHECKPOINTS) {
      settled = lastCompleted.removeFirst();
    }
  }

  /** How long the oldest checkpoint that is not yet acknowledged has waited. */
  long waitingMillis() {
    Map.Entry<Long, Covered> oldest = positions.firstEntry();
    return oldest == null
        ? 0
        : TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - oldest.getValue().takenAt());
  }

  void step() {
    Map.Entry<Long, Covered> delivered = positions.floorEntry(deliveredCheckpoint());
    if (delivered == null) {
      return;
    }
    Optional<String> damage = Slot.damage(database, run.streamId());
    if (damage.isPresent()) {
      throw PgstreamException.gap(run.streamId(), damage.get()).withoutRestart();
    }
    Covered covered = delivered.getValue();
    database.execute(
        "select pgstream.record_delivery(?, ?::pg_lsn, ?::jsonb)",
        run.streamId(),
        covered.log().toString(),
        covered.definitions().equals(recorded) ? null : json(covered.definitions()));
    recorded = covered.definitions();
    acknowledge.accept(covered);
    positions.headMap(delivered.getKey(), true).clear();
    restsUntil = System.nanoTime() + REST.toNanos();
  }

  /**
   * Recovery starts from the delivered position, and needs the definitions that were in force
   * there.
   */
  private static String json(Map<Integer, String> definitions) {
    JsonBuffer out = new JsonBuffer().raw('{');
    definitions.forEach(
        (table, definition) -> out.field(Integer.toUnsignedString(table)).string(definition));
    return out.raw('}').toString();
  }

  private long deliveredCheckpoint() {
    if (mode == Acknowledgement.AFTER_LATER_CHECKPOINTS) {
      return System.nanoTime() - restsUntil >= 0 ? settled : -1;
    }
    return Long.parseLong(
        database.text(
            "select coalesce(max(committed_checkpoint), -1) from pgstream.stream(?) where runner = ?",
            run.streamId(),
            run.id()));
  }
}
