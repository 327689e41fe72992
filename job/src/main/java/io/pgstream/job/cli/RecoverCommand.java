package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.run.CheckpointFolder;
import io.pgstream.job.store.Store;
import io.pgstream.job.store.StreamRow;
import io.pgstream.job.stream.Home;
import io.pgstream.job.stream.Recovery;
import io.pgstream.job.stream.RunnerLock;
import io.pgstream.job.stream.Slot;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(name = "recover", description = "Repair a stream that stopped at a gap.")
final class RecoverCommand extends StreamCommand {
  @CommandLine.Mixin private final Leftovers leftovers = new Leftovers();

  @Override
  int run(Config config, PrintWriter out) {
    try (Database database = RunnerLock.take(config.postgres(), config.streamId())) {
      database.waitWithoutLimit();
      Precondition.SCHEMA_ACCESS.require(database);
      StreamRow stream = new Store(database, config.streamId()).require();
      boolean hadSlot = Slot.find(database, stream.id()).filter(Slot::inThisDatabase).isPresent();
      // First, so that a recovery which is cut off has aborted nothing that is not sent again.
      new Recovery(new Store(database, stream.id()), out::println).run();
      Home home = Home.of(database, config.kafka().topic());
      leftovers.end(config, stream, home, hadSlot, out);
      CheckpointFolder usual = CheckpointFolder.ofStream(config, stream.identity());
      if (leftovers.isAnothers(usual, home)) {
        CheckpointFolder own = usual.beside(new Store(database, stream.id()).require());
        own.latest();
        out.println("This database's checkpoints go to " + own.path() + ".");
      }
      // A script keeps its joins and aggregates. Its source yields to the new generation.
      if (CheckpointFolder.ofScript(config).setAsideIfDamaged()) {
        out.println(
            "The SQL script's checkpoints were damaged, and are set aside. Its joins and aggregates start empty.");
      }
      out.println("Earlier checkpoints no longer count. The stream can run again.");
    }
    return 0;
  }
}
