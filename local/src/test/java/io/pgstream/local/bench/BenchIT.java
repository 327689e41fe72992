package io.pgstream.local.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The benchmark runs, and would notice a contender that cheats. No speed is asserted. */
@Tag(Servers.DEPLOYMENT)
class BenchIT {
  @Test
  void itPrintsATableAndDrawsAChart() throws Exception {
    Path chart = Servers.SCRATCH.resolve("chart.svg");
    try (Program bench =
        Program.pgstream(
            "bench",
            "large",
            "--rounds=1",
            "--scale=0.001",
            "--only=SQL|Postgres",
            "--chart=" + chart)) {
      assertThat(bench.exitCode()).as(bench::err).isZero();
      assertThat(bench.out())
          .contains("2,000 changes")
          .containsPattern("\\| pgstream, the same in Flink SQL +\\| +[\\d,]+ \\| +\\d+% \\|");
      assertThat(Files.readString(chart))
          .contains("decoding alone", "a reader that discards", "<rect x=");
    }
  }

  @Test
  void thePatternThatItMeasuresIsTheReadmes() throws Exception {
    assertThat(Files.readString(Servers.ROOT.resolve("README.md"))).contains(PatternCost.STATEMENT);
  }

  @Test
  void anEventSentTwiceDoesNotMakeUpForOneThatIsMissing() {
    Audit audit = new Audit(Backlog.of(10, 10));
    IntStream.of(1, 1, 2, 2, 3, 3, 4, 4, 6, 6)
        .forEach(
            id ->
                audit.note(
                    new byte[0], ("{\"old\":null,\"new\":{\"id\":" + id + "}}").getBytes(UTF_8)));
    assertThatThrownBy(() -> audit.requireIntact("It"))
        .hasMessageContaining("1 missing, 1 unexpected");
  }
}
