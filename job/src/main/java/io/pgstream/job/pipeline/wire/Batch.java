package io.pgstream.job.pipeline.wire;

import io.pgstream.udfs.change.Table;
import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * Changes or matches that travel together, since a shuffle costs by the record.
 *
 * @param lane the key by which it is shuffled
 * @param tables the tables that are new or altered for this lane, which apply from the first item
 *     on. They share the channel with the items that need them, so they cannot come late.
 */
@Internal
public record Batch<T>(int lane, List<Table> tables, List<T> items) {}
