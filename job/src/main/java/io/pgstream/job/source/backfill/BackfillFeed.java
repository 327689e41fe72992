package io.pgstream.job.source.backfill;

import io.pgstream.job.pipeline.wire.Batch;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.Table;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.annotation.Internal;

/** What the cursor in the log needs of the running backfills. */
@Internal
public interface BackfillFeed {
  /** Notes a live change that the stream emits. */
  void observe(Table table, Change change);

  /** The rows that join the stream at this marker, if it is one of this run's. */
  Optional<Batch<LogItem>> release(String marker, Commit commit);

  /** How far each backfill has been emitted. */
  Map<String, BackfillProgress> snapshot();

  /** The emitted transactions that other sessions might not see yet. */
  Set<Integer> notYetVisible();
}
