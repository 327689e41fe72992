package io.pgstream.job.source.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.Lsn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AcknowledgerTest {
  private long now;
  private final List<Long> acknowledged = new ArrayList<>();

  private static CheckpointedPosition upTo(long lsn) {
    return new CheckpointedPosition(new Lsn(lsn), 0, Map.of(), Map.of());
  }

  private void step(Acknowledger acknowledger, long committedBySink) {
    acknowledger.step(
        () -> committedBySink, checkpointed -> acknowledged.add(checkpointed.log().value()));
  }

  /** Checkpoint n covers the log up to n. Some never complete, and the sink lags. */
  @ParameterizedTest
  @EnumSource(Acknowledgement.class)
  void itAcknowledgesAllThatIsSafeAndNoMore(Acknowledgement mode) {
    Random random = new Random(1);
    Acknowledger acknowledger = new Acknowledger(mode, () -> now);
    List<Long> completed = new ArrayList<>(List.of(-1L, -1L, -1L));
    long bySink = -1;
    List<Long> safe = new ArrayList<>();
    for (long checkpoint = 1; checkpoint < 2000; checkpoint++) {
      acknowledger.checkpointed(checkpoint, upTo(checkpoint));
      if (random.nextInt(4) > 0) {
        acknowledger.completed(checkpoint);
        completed.add(checkpoint);
      }
      bySink = Math.max(bySink, completed.get(completed.size() - 1 - random.nextInt(3)));
      if (random.nextBoolean()) {
        now += Acknowledger.MIN_INTERVAL.toNanos();
        step(acknowledger, bySink);
        safe.add(
            mode == Acknowledgement.AFTER_THE_SINK ? bySink : completed.get(completed.size() - 3));
      }
    }
    assertThat(acknowledged)
        .hasSizeGreaterThan(300)
        .isEqualTo(safe.stream().filter(lsn -> lsn > 0).distinct().toList());
  }

  @Test
  void aFailedAcknowledgementIsTriedAgainAndShowsAsWaiting() {
    Acknowledger acknowledger = new Acknowledger(Acknowledgement.AFTER_THE_SINK, () -> now);
    acknowledger.checkpointed(1, upTo(10));
    now += Duration.ofSeconds(7).toNanos();
    assertThatThrownBy(
            () ->
                acknowledger.step(
                    () -> 1,
                    checkpointed -> {
                      throw new PgstreamException("down");
                    }))
        .hasMessage("down");
    assertThat(acknowledger.waitingMillis()).isEqualTo(7000);
    step(acknowledger, 1);
    assertThat(acknowledged).containsExactly(10L);
    assertThat(acknowledger.waitingMillis()).isZero();
  }

  @Test
  void theOldestUndeliveredCommitStaysUntilItIsAcknowledged() {
    Acknowledger acknowledger = new Acknowledger(Acknowledgement.AFTER_THE_SINK, () -> now);
    acknowledger.readThrough(100);
    assertThat(acknowledger.undeliveredSince()).as("a reader that is stuck").isEqualTo(100);
    acknowledger.emitted(150);
    acknowledger.readThrough(200);
    assertThat(acknowledger.undeliveredSince()).as("no checkpoint").isEqualTo(150);
    acknowledger.checkpointed(1, upTo(10));
    acknowledger.emitted(250);
    acknowledger.checkpointed(2, upTo(20));
    acknowledger.checkpointed(3, upTo(30));
    acknowledger.readThrough(400);
    assertThat(acknowledger.undeliveredSince()).as("no acknowledgement").isEqualTo(150);
    step(acknowledger, 1);
    assertThat(acknowledger.undeliveredSince()).isEqualTo(250);
    step(acknowledger, 2);
    assertThat(acknowledger.undeliveredSince())
        .as("nothing but an empty checkpoint")
        .isEqualTo(400);
  }
}
