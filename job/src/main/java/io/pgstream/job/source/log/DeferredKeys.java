package io.pgstream.job.source.log;

import static java.util.Objects.requireNonNull;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.HalfChange;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.rule.RowTracker;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reorders a transaction's changes so that a delete never follows the row that has taken its key.
 * Under a deferrable key the log can have the new row first, as in {@code update t set id = id +
 * 1}.
 *
 * <p>From the first row that takes such a key, it holds all of the transaction's changes. When a
 * row changes or leaves a key that another row has too, the other's changes move to the end.
 * Nothing else moves.
 */
final class DeferredKeys {
  interface Output {
    void accept(Table table, LogItem item);
  }

  static final int MAX_CHANGES = 50_000;
  private static final int MAX_BYTES = 8 << 20;

  /**
   * Of a row's changes at one key only so many move, or two busy rows would take quadratic time.
   */
  private static final int MAX_MOVED = 100;

  private enum Part {
    WHOLE,
    DEPARTURE,
    ARRIVAL
  }

  private record Held(long ordinal, Part part) {}

  private record Written(Table table, Change change) {}

  private record Key(RowTracker.Source source, String text) {}

  /** The rows that are known to have a key, each with its changes there. */
  private static final class Holders {
    final Map<Object, Deque<Held>> byVersion = new LinkedHashMap<>();
    boolean hasHadArrival;
  }

  private final CursorListener listener;
  private final Map<Held, Written> held = new LinkedHashMap<>();
  private final Map<Key, Holders> keys = new HashMap<>();
  private final Map<Integer, Table> tables = new HashMap<>();
  private long bytes;

  /** Whether this transaction may have sent a row that it no longer knows of. */
  private boolean hasForgotten;

  DeferredKeys(CursorListener listener) {
    this.listener = listener;
  }

  /**
   * A transaction that is read again, as after a switch of transport, brings what was held again
   * too.
   *
   * @param isResumed whether a part of it has been sent
   */
  void begin(boolean isResumed) {
    hasForgotten = isResumed;
    if (!held.isEmpty()) {
      clear();
    }
  }

  boolean isEmpty() {
    return held.isEmpty();
  }

  /** Whether what it holds must be sent before it takes a change to this version of a table. */
  boolean isFullFor(Table table) {
    return !held.isEmpty()
        && (held.size() >= MAX_CHANGES
            || bytes >= MAX_BYTES
            || !tables.getOrDefault(table.oid(), table).equals(table));
  }

  /** Returns false if the change can be sent at once. */
  boolean hold(Table table, Change change, RowTracker.@Nullable Move move) {
    if (held.isEmpty() && (move == null || !hasForgotten && !isArrival(move))) {
      return false;
    }
    tables.put(table.oid(), table);
    bytes += change.bytes();
    Written written = new Written(table, change);
    RowTracker.Place from = move == null ? null : move.from();
    RowTracker.Place to = move == null ? null : move.to();
    boolean isSplit = move != null && from != null && isArrival(move);
    Held first = new Held(change.ordinal(), isSplit ? Part.DEPARTURE : Part.WHOLE);
    held.put(first, written);
    if (move == null) {
      return true;
    }
    Holders left = from == null ? null : holdersOf(move, from);
    Deque<Held> earlier =
        left == null ? null : left.byVersion.remove(requireNonNull(from).version());
    Deque<Held> other =
        left == null ? null : left.byVersion.values().stream().findFirst().orElse(null);
    if (to != null) {
      Held last = isSplit ? new Held(change.ordinal(), Part.ARRIVAL) : first;
      held.put(last, written);
      Deque<Held> own = earlier == null || isSplit ? new ArrayDeque<>() : earlier;
      own.add(last);
      if (own.size() > MAX_MOVED) {
        own.remove();
      }
      Holders taken = holdersOf(move, to);
      taken.byVersion.put(to.version(), own);
      taken.hasHadArrival |= isArrival(move);
    }
    if (other != null) {
      other.forEach(one -> held.put(one, requireNonNull(held.remove(one))));
    }
    return true;
  }

  private static boolean isArrival(RowTracker.Move move) {
    RowTracker.Place from = move.from();
    RowTracker.Place to = move.to();
    return to != null && (from == null || !from.key().equals(to.key()));
  }

  private Holders holdersOf(RowTracker.Move move, RowTracker.Place place) {
    return keys.computeIfAbsent(new Key(move.source(), place.key()), key -> new Holders());
  }

  /** Sends all that it holds. */
  void release(Output out) {
    if (held.isEmpty()) {
      return;
    }
    List<Map.Entry<Held, Written>> all = List.copyOf(held.entrySet());
    int next = 0;
    while (next < all.size()) {
      Held one = all.get(next).getKey();
      Written written = all.get(next++).getValue();
      boolean isJoined = next < all.size() && all.get(next).getKey().ordinal() == one.ordinal();
      next += isJoined ? 1 : 0;
      out.accept(
          written.table(),
          isJoined || one.part() == Part.WHOLE
              ? written.change()
              : new HalfChange(written.change(), one.part() == Part.DEPARTURE));
    }
    // A row that came and went may have shared its key with one that the transaction never touched.
    keys.forEach(
        (key, holders) -> {
          if (holders.byVersion.isEmpty() && (holders.hasHadArrival || hasForgotten)) {
            listener.doubted(key.source(), key.text());
          }
        });
    hasForgotten = true;
    clear();
  }

  private void clear() {
    held.clear();
    keys.clear();
    tables.clear();
    bytes = 0;
  }
}
