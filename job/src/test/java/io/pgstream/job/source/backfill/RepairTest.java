package io.pgstream.job.source.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.udfs.route.Route;
import java.util.List;
import org.junit.jupiter.api.Test;

class RepairTest {
  private static final byte[] KEYS =
      """
      [{"topic": "t", "key": "stale"}, {"topic": "t", "key": "a", "removals": [{"id": "A"}]},
       {"topic": "t", "key": "b", "removals": [{"id": "B"}]}, {"topic": "t", "key": "c", "removals": [{"id": "C"}]}]
      """
          .getBytes(UTF_8);

  private static List<Route> to(String topic, String key) {
    return List.of(Route.to(topic).withKey(key.getBytes(UTF_8)));
  }

  @Test
  void aKeyThatIsInUseAgainIsNotRemoved() {
    Repair repair = new Repair(KEYS, null);
    repair.observe(to("t", "a"));
    repair.observe(to("another", "c"));
    assertThat(repair.wants(to("t", "b"))).isFalse();
    assertThat(repair.removals()).extracting(row -> row.text(0)).containsExactly("C");
  }

  @Test
  void aRowIsSentOnceAlsoAcrossARestore() {
    Repair repair = new Repair(KEYS, null);
    assertThat(repair.wants(to("t", "sound"))).isFalse();
    assertThat(repair.wants(to("t", "stale"))).isTrue();
    assertThat(new Repair(KEYS, repair.state()).wants(to("t", "stale"))).isFalse();
  }
}
