package io.pgstream.job.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.postgres.store.MirrorStore;
import io.pgstream.job.source.log.CursorListener;
import io.pgstream.udfs.rule.RowTracker;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Tells Postgres what the cursor finds. It runs on the task's thread. */
final class CursorReports implements CursorListener {
  private static final int MAX_KEY_BYTES = 1 << 20;

  /**
   * A trigger names the partition in every change. It is reported again in case it has been
   * detached and attached.
   */
  private static final Duration SIGHTING_LIFETIME = Duration.ofSeconds(2);

  private final @Nullable MirrorStore store;
  private final Set<RowTracker.Sighting> sighted = new HashSet<>();
  private final Map<RowTracker.Source, StringJoiner> doubted = new HashMap<>();
  private long forgetAtNanos = System.nanoTime();
  private long keyBytes;

  /**
   * @param store null for a query, which must change nothing
   */
  CursorReports(@Nullable MirrorStore store) {
    this.store = store;
  }

  @Override
  public void sighted(RowTracker.Sighting sighting, long xid) {
    if (System.nanoTime() - forgetAtNanos > 0) {
      sighted.clear();
      forgetAtNanos = System.nanoTime() + SIGHTING_LIFETIME.toNanos();
    }
    if (store != null && (sighting.partition() == 0 || sighted.add(sighting))) {
      store.notePartition(sighting.table(), sighting.partition(), xid);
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
      doubted.forEach(
          (source, keys) ->
              store.reread(source.table(), source.subscription(), keys.toString().getBytes(UTF_8)));
    }
    doubted.clear();
    keyBytes = 0;
  }
}
