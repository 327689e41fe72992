package io.pgstream.job.verify;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyVersionFilesTest {
  private static KeyVersion fact(String key, KeyVersion.Kind kind, long digest, long millis) {
    return new KeyVersion(
        0,
        key,
        kind,
        digest,
        millis,
        new KeyVersion.Location(kind == KeyVersion.Kind.MOVED ? 1 : 0, millis, 0, false));
  }

  /** Each letter is a fact in turn, and its digit both its digest and its time. */
  @ParameterizedTest
  @CsvSource({
    "t1 k1, SAME",
    "t1, MISSING",
    "t2 k1, STALE",
    "k1, SURPLUS",
    "k1 d2, none",
    "t1 k1 d2, MISSING",
    "t3 k1 d2 k3, SAME",
    "k1 m2, none",
    "m2 k1, none",
    "k3 m2, SURPLUS",
    "t1 k1 m2, MISSING",
    "t2 k2 m2, SAME",
    "k2 m2, none",
    "t1 r1, CHANGED",
    "t1 t2 k2, SHARED",
    "t1 p2, PARTIAL",
    "p2, SURPLUS",
    "u1, FOREIGN",
    "t1 u1, SAME",
    "t1 i1 m2, SAME",
    "i1 m2, none"
  })
  void aKeyIsJudgedByItsLatestRecord(String facts, String expected) {
    Map<Character, KeyVersion.Kind> kinds =
        Map.of(
            't',
            KeyVersion.Kind.IN_TABLE,
            'k',
            KeyVersion.Kind.IN_TOPIC,
            'd',
            KeyVersion.Kind.DELETED,
            'm',
            KeyVersion.Kind.MOVED,
            'r',
            KeyVersion.Kind.RECENT,
            'p',
            KeyVersion.Kind.PARTIAL,
            'u',
            KeyVersion.Kind.UNSURE,
            'i',
            KeyVersion.Kind.MOVED_IN);
    KeyHistory history = new KeyHistory(0, "key");
    Stream.of(facts.split(" "))
        .forEach(
            one ->
                history.add(fact("key", kinds.get(one.charAt(0)), one.charAt(1), one.charAt(1))));
    assertThat(history.judge(null, Finding.SURPLUS).map(Finding::name).orElse("none"))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 4})
  void aMoveThatAnotherSubtaskWroteLateDoesNotRemoveTheKeysNewRow(int movedAt) {
    KeyHistory history = new KeyHistory(0, "key");
    history.add(fact("key", KeyVersion.Kind.IN_TABLE, 1, 0));
    history.add(
        new KeyVersion(
            0, "key", KeyVersion.Kind.IN_TOPIC, 1, 5, new KeyVersion.Location(0, 10, 0, false)));
    history.add(
        new KeyVersion(
            0, "key", KeyVersion.Kind.MOVED, 0, movedAt, new KeyVersion.Location(0, 11, 0, false)));
    assertThat(history.judge(null, Finding.SURPLUS)).contains(Finding.SAME);
  }

  @Test
  void aFileThatIsTooLargeForMemoryStillGivesEachKeyOnce() throws IOException {
    Map<String, Finding> expected = new HashMap<>();
    Map<String, Finding> found = new HashMap<>();
    Random random = new Random(1);
    try (KeyVersionFiles facts = new KeyVersionFiles(500)) {
      for (int i = 0; i < 5000; i++) {
        facts.add(fact("é" + i, KeyVersion.Kind.IN_TABLE, 1, 0));
        expected.put("é" + i, Finding.MISSING);
      }
      for (int i = 0; i < 10_000; i++) {
        String key = "é" + random.nextInt(5000);
        int digest = random.nextInt(2);
        facts.add(fact(key, KeyVersion.Kind.IN_TOPIC, digest, 0));
        expected.put(key, digest == 1 ? Finding.SAME : Finding.STALE);
      }
      facts.forEachKey(
          (unit, done, total) -> {},
          history ->
              assertThat(found.put(history.key, history.judge(null, Finding.SURPLUS).orElseThrow()))
                  .isNull());
    }
    assertThat(found).isEqualTo(expected);
  }
}
