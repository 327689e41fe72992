package io.pgstream.local;

import io.pgstream.local.fixture.Fold;
import io.pgstream.local.fixture.MirrorLoad;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Mirrors under random writes, DDL, partition maintenance, edits and kills. Run more with -Dseed
 * and -Dsteps.
 */
@Tag(Servers.DEPLOYMENT)
class RandomMirrorsIT {
  private static final long SEED = Long.getLong("seed", 1);

  @AutoClose final TestStream stream = new TestStream();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachFoldEndsEqualToItsTable(boolean hasSuperuser) throws Exception {
    (hasSuperuser ? stream : stream.withoutSuperuser()).install();
    MirrorLoad load = new MirrorLoad(stream, SEED);
    Random random = new Random(SEED);
    stream.spawn();
    for (int step = 1; step <= Integer.getInteger("steps", 20); step++) {
      load.step();
      if (step % 10 == 3) {
        // The kill falls into a repair, and the next step into the time that the job is down.
        Wait.until(
            "a comparison",
            () ->
                stream.is(
                    "select exists (select from pgstream.comparisons) or not exists (select from pgstream.mirror_states where state = 'repairing')"));
        if (random.nextBoolean()) {
          load.step();
          stream.command("wait").succeeded();
        }
        stream.kill();
        load.step();
        stream.spawn();
      } else if (step % 10 == 0 || step % 10 == 1) {
        // A later comparison of the whole table would hide what a single step has missed.
        Fold.awaitInStep(stream);
        Wait.until(
            "the rereads",
            () ->
                !stream.is(
                    "select exists (select from pgstream.backfills where state = 'running')"));
        stream.events().stream().filter(load::isOwn).forEach(load::note);
        load.assertFoldsEqualTables();
      }
    }
  }
}
