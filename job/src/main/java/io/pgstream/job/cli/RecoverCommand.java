package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.run.CheckpointFolder;
import io.pgstream.job.store.DeploymentStore;
import io.pgstream.job.store.Store;
import io.pgstream.job.store.StreamRow;
import io.pgstream.job.stream.Home;
import io.pgstream.job.stream.Recovery;
import io.pgstream.job.stream.RunnerLock;
import io.pgstream.job.stream.Slot;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(name = "recover", description = "Repair a stream that stopped at a gap.")
final class RecoverCommand extends StreamCommand {
  @CommandLine.Mixin private final Leftovers leftovers = new Leftovers();

  @CommandLine.Option(
      names = "--replace",
      description =
          "This copy of the database takes the original's place: it may write the original's topics, and aborts its open Kafka transactions.")
  private boolean replacesOriginal;

  @Override
  int run(Config config, PrintWriter out) throws Exception {
    try (Database database = Database.open(config.postgres())) {
      Precondition.SCHEMA_ACCESS.require(database);
      List<Store> streams = streamsOf(config, database);
      AutoCloseable locks = RunnerLock.takeAll(streams);
      try (locks) {
        for (Store store : streams) {
          if (streams.size() > 1) {
            out.println("Stream " + store.stream() + ":");
          }
          recover(config, store, out);
        }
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

  private void settleDeployment(DeploymentStore deployment, PrintWriter out) {
    deployment.note(null);
    if (replacesOriginal) {
      leftovers.takeOverAll();
      out.println(
          deployment.replaceOriginal()
              ? "This database takes the original's place, and may write its topics."
              : "This database is no copy, so it has none to replace.");
    }
    if (!deployment.originals().isEmpty()) {
      out.println(
          "This database is a copy of another. On the original's Kafka cluster it runs only with a kafka.topic-prefix or kafka.allowed-topics of its own. If it is to take the original's place, run \"pgstream recover --replace\".");
    }
  }

  private void recover(Config config, Store store, PrintWriter out) {
    StreamRow stream = store.require();
    boolean hadSlot = Slot.exists(store.database(), stream.id());
    Home home = Home.of(store.database(), config.kafka());
    // Before the recovery, since a missing slot is a sign of a copy.
    settleDeployment(store.deployment(home.topic()), out);
    // First, so that a recovery which is cut off has aborted nothing that is not sent again.
    new Recovery(store, out::println).run();
    leftovers.end(config, stream, home, hadSlot, out);
    CheckpointFolder usual = CheckpointFolder.ofStream(config, stream.identity());
    if (leftovers.isAnothers(usual, home)) {
      CheckpointFolder own = usual.beside(store.require());
      own.latest();
      out.println("This database's checkpoints go to " + own.path() + ".");
    }
  }
}
