package io.pgstream.job.source.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ChunkDeduplicatorTest {
  private static final Snapshot BEFORE_100 = Snapshot.parse("100:100:");

  @Test
  void aKeyIsLeftOutOnlyOfAChunkThatDidNotSeeItsTransaction() {
    ChunkDeduplicator merge = new ChunkDeduplicator(Set.of(), BEFORE_100);
    merge.sent(100, List.of("seen"));
    merge.sent(101, List.of("open"));
    merge.sent(103, List.of("later"));
    assertThat(merge.overtaken(Snapshot.parse("101:103:101"), BEFORE_100))
        .contains(Set.of("open", "later"));
  }

  @Test
  void aChunkIsReadAgainUntilItSeesWhatWasEmittedBeforeTheRestart() {
    Snapshot blind = Snapshot.parse("90:100:90");
    ChunkDeduplicator merge =
        new NotYetVisibleTransactions(Set.of(80, 90), blind).newDeduplicator();
    assertThat(merge.overtaken(blind, blind)).isEmpty();
    assertThat(merge.overtaken(BEFORE_100, blind)).contains(Set.of());
  }

  @Test
  void withNoChunkToReleaseItGivesUpRatherThanGrow() {
    ChunkDeduplicator merge = new ChunkDeduplicator(Set.of(), BEFORE_100);
    assertThat(
            IntStream.iterate(100, xid -> xid + 1)
                .limit(ChunkDeduplicator.MAX_KEYS + 1L)
                .filter(xid -> merge.sent(xid, List.of("key" + xid))))
        .hasSize(ChunkDeduplicator.MAX_KEYS);
  }

  @Test
  void onlyTransactionsThatAreStillInvisibleAreKeptAlsoWhereTheIdsWrapAround() {
    long last = (1L << 32) - 1;
    NotYetVisibleTransactions notYetVisible =
        new NotYetVisibleTransactions(Set.of(), Snapshot.parse(last + ":" + last + ":"));
    List.of(last - 1, last, 3L, 4L).forEach(notYetVisible::emitted);
    notYetVisible.forgetSeenBy(Snapshot.parse((last + 4) + ":" + (last + 6) + ":" + (last + 4)));
    assertThat(notYetVisible.xids()).containsExactly(3);
  }

  /** Transactions become visible in any order, some time after they were emitted. */
  @Test
  void aChunkLeavesOutExactlyTheKeysThatItHasTooOld() {
    Random random = new Random(1);
    ChunkDeduplicator merge = new ChunkDeduplicator(Set.of(), BEFORE_100);
    Map<Integer, String> keyByXid = new HashMap<>();
    Set<Integer> notYetVisible = new HashSet<>();
    Deque<Snapshot> taken = new ArrayDeque<>(List.of(BEFORE_100));
    int leftOut = 0;
    for (int xid = 100; xid < 2100; xid++) {
      keyByXid.put(xid, "key" + random.nextInt(30));
      notYetVisible.add(xid);
      merge.sent(xid, List.of(keyByXid.get(xid)));
      notYetVisible.removeIf(open -> random.nextInt(3) == 0);
      if (random.nextInt(4) == 0) {
        taken.add(new Snapshot(xid + 1, Set.copyOf(notYetVisible)));
      }
      if (taken.size() > 1 && random.nextInt(3) == 0) {
        Snapshot planned = taken.remove();
        Snapshot chunk = taken.element();
        Set<String> stale =
            keyByXid.keySet().stream()
                .filter(sent -> !chunk.sees(sent))
                .map(keyByXid::get)
                .collect(Collectors.toSet());
        assertThat(merge.overtaken(chunk, planned)).contains(stale);
        leftOut += stale.size();
      }
    }
    assertThat(leftOut).isPositive();
  }
}
