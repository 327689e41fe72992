package io.pgstream.job.sink.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * When a copy of the database is kept apart from an original whose {@code kafka.topic} is events.
 */
class DestinationTest {
  @ParameterizedTest
  @CsvSource({
    // The original's cluster, prefix and allowed topics; the copy's prefix, topic and allowed
    // topics.
    "same,  '',    ,         '',       staging, ,          false",
    ",      '',    ,         '',       staging, ,          false",
    "other, '',    ,         '',       events,  ,          true",
    "same,  '',    ,         staging., events,  ,          true",
    "same,  prod., ,         prod.,    staging, ,          false",
    "same,  prod., ,         '',       staging, ,          false",
    "same,  '',    ,         '',       staging, staging.*, true",
    "same,  '',    ,         '',       events,  staging.*, false",
    "same,  '',    ,         '',       staging, .*,        false",
    "same,  '',    shop[.].*, '',      staging, shop[.].*, false"
  })
  void aCopyNeedsASettingThatIsNotTheOriginals(
      String cluster,
      String originalPrefix,
      String originalAllowed,
      String prefix,
      String topic,
      String allowed,
      boolean isApart) {
    Destination original =
        new Destination(cluster, originalPrefix, "events", "events.dead-letters", originalAllowed);
    Destination copy = new Destination("same", prefix, topic, topic + ".dead-letters", allowed);
    assertThat(copy.remedyForOverlapWith(original).isEmpty()).isEqualTo(isApart);
  }
}
