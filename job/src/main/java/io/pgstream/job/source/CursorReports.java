package io.pgstream.job.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.postgres.store.MirrorStore;
import io.pgstream.job.source.log.CursorListener;
import io.pgstream.udfs.rule.RowTracker;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Collects what the cursor finds, and stores it in Postgres. It runs on the task's thread. */
final class CursorReports implements CursorListener {
  private static final int MAX_KEY_BYTES = 1 << 20;
  private static final int MAX_SIGHTINGS = 10_000;

  private final @Nullable MirrorStore store;

  /** Each with the first transaction that it came from since the last checkpoint. */
  private final Map<RowTracker.Sighting, Long> sighted = new HashMap<>();

  private final Map<RowTracker.Source, StringJoiner> doubted = new HashMap<>();
  private long keyBytes;

  /**
   * @param store null for a query, which must change nothing
   */
  CursorReports(@Nullable MirrorStore store) {
    this.store = store;
  }

  @Override
  public void sighted(RowTracker.Sighting sighting, long xid) {
    sighted.putIfAbsent(sighting, xid);
    if (sighted.size() > MAX_SIGHTINGS) {
      flush();
    }
  }

  @Override
  public void doubted(RowTracker.Source source, String key) {
    doubted.computeIfAbsent(source, one -> new StringJoiner(",", "[", "]")).add(key);
    keyBytes += key.length();
    if (keyBytes > MAX_KEY_BYTES) {
      flush();
    }
  }

  /** Call it before each checkpoint. */
  void flush() {
    if (store != null) {
      store.notePartitions(sighted);
      doubted.forEach((source, keys) -> store.noteDoubts(source, keys.toString().getBytes(UTF_8)));
    }
    sighted.clear();
    doubted.clear();
    keyBytes = 0;
  }
}
