package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Recovery;
import io.pgstream.job.postgres.RunnerLock;
import io.pgstream.job.postgres.StreamRow;
import io.pgstream.job.run.CheckpointFolder;
import io.pgstream.job.sink.Broker;
import java.io.PrintWriter;
import java.time.Duration;
import picocli.CommandLine.Command;

@Command(name = "recover", description = "Repair a stream that stopped at a gap.")
final class RecoverCommand extends StreamCommand {
  @Override
  int run(Config config, PrintWriter out) {
    try (Database database = RunnerLock.take(config.postgres(), config.streamId())) {
      database.waitWithoutLimit();
      StreamRow stream = StreamRow.require(database, config.streamId());
      // First, so that a recovery which is cut off has aborted nothing that is not sent again.
      new Recovery(database, stream, out::println).run();
      retire(config, stream);
      // A script keeps its joins and aggregates. Its source yields to the new generation.
      if (CheckpointFolder.ofScript(config).setAsideIfDamaged()) {
        out.println(
            "The SQL script's checkpoints were damaged, and are set aside. Its joins and aggregates start empty.");
      }
      out.println("Earlier checkpoints no longer count. The stream can run again.");
    }
    return 0;
  }

  /**
   * Ends what earlier runs left: open Kafka transactions, which hold up consumers, and checkpoints.
   */
  static void retire(Config config, StreamRow stream) {
    try (Broker broker = new Broker(config.kafka(), Duration.ofSeconds(10))) {
      broker.abortTransactions(stream.transactionalIdRoot());
    }
    CheckpointFolder.ofStream(config, stream.identity()).setAside();
  }
}
