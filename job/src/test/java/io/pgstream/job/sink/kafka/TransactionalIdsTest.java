package io.pgstream.job.sink.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionalIdsTest {
  private static final String ROOT = "pgstream-1-" + "a".repeat(32);

  private static TransactionalIds ids(String rest) {
    return TransactionalIds.parse(ROOT + rest).orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-g1",
        "-atdb.topic-r12-g3",
        "-atdb.topic-sql-01234567-0123-0123-0123-0123456789ab-r1-g1.2"
      })
  void anIdGivesItsPrefixBack(String rest) {
    assertThat(ids(rest + "-0-2").prefix()).isEqualTo(ROOT + rest);
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
      # the run that wrote the state, whether its transactions may be ended
      -atdb.topic-r4-g2,    true
      -atdb.topic-r4-g1,    true
      -atother.topic-r4-g2, true
      -g2,                  true
      -atother.topic-r4-g1, false
      -atother.other-r4-g2, false
      -atdb.other-r4-g2,    false
      -g1,                  false
      """)
  void onlyASuccessorEndsTheTransactionsOfItsCheckpoint(String restored, boolean succeeds) {
    assertThat(ids("-atdb.topic-r5-g2").succeeds(ids(restored))).isEqualTo(succeeds);
  }

  @Test
  void aRunFollowsNoLaterRunAndNoCopy() {
    assertThat(
            Stream.of("-atdb.topic-r4-g1", "-atdb.topic-r6-g1", "-atother.topic-r4-g1")
                .map(other -> ids("-atdb.topic-r5-g1").follows(ids(other))))
        .containsExactly(true, false, false);
    assertThat(ids("-atdb.topic-r5-g2").follows(ids("-atdb.topic-r4-g1"))).isFalse();
  }
}
