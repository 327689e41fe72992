package io.pgstream.job.source.upkeep;

import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.source.backfill.BackfillProgress;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/**
 * What a checkpoint covers.
 *
 * @param log every transaction that committed before this has been emitted
 * @param millis so has every one that committed before this time
 * @param definitions those in force there, by table oid
 */
@Internal
public record CheckpointedPosition(
    Lsn log,
    long millis,
    Map<Integer, String> definitions,
    Map<String, BackfillProgress> backfills) {}
