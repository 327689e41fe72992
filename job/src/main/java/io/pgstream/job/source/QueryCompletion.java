package io.pgstream.job.source;

import io.pgstream.job.pipeline.wire.Batch;
import io.pgstream.job.source.backfill.BackfillProgress;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.Operation;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;

/** Tells when a query's temporary stream has given all that was asked of it. */
@Internal
public final class QueryCompletion {
  private final boolean afterBackfills;
  private final Set<String> backfills;
  private long rowsLeft;

  QueryCompletion(StreamUse use, long limit, Set<String> backfills) {
    afterBackfills = use == StreamUse.SNAPSHOT;
    this.backfills = new HashSet<>(backfills);
    rowsLeft = limit;
  }

  void emitted(Batch<LogItem> batch) {
    rowsLeft -=
        batch.items().stream()
            .filter(item -> item instanceof Change change && change.operation() == Operation.INSERT)
            .count();
  }

  boolean isReached(Map<String, BackfillProgress> progress) {
    backfills.removeIf(id -> progress.containsKey(id) && progress.get(id).done());
    return rowsLeft <= 0 || (afterBackfills && backfills.isEmpty());
  }
}
