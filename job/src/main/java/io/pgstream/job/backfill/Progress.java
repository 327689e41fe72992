package io.pgstream.job.backfill;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * How far a backfill has been emitted.
 *
 * @param cursor what {@code pgstream.next_chunk} continues from; null at the start and at the end.
 *     For a repair, its state.
 */
@Internal
public record Progress(@Nullable String cursor, long rows, boolean done) {
  static final Progress START = new Progress(null, 0, false);
}
