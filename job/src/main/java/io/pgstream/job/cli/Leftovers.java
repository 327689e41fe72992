package io.pgstream.job.cli;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.config.Config;
import io.pgstream.job.kafka.Broker;
import io.pgstream.job.run.CheckpointFolder;
import io.pgstream.job.store.StreamRow;
import io.pgstream.job.stream.Home;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/**
 * Ends what a stream's earlier runs left: open Kafka transactions, which hold up consumers, and
 * checkpoints. This database may be a copy, so what is not surely its own is left alone.
 */
final class Leftovers {
  @Option(
      names = "--abort-transactions",
      description =
          "Also abort the stream's Kafka transactions that were opened under another postgres.url or kafka.topic. Never give it on a copy of the database.")
  private boolean abortsAll;

  /** For a database that takes the place of the one that they are from. */
  void takeOverAll() {
    abortsAll = true;
  }

  /**
   * @param hadSlot a base backup lacks it, and can be like its original in all else
   */
  void end(Config config, StreamRow stream, Home home, boolean hadSlot, PrintWriter out) {
    CheckpointFolder folder = CheckpointFolder.ofStream(config, stream.identity()).current(stream);
    boolean ranHere =
        hadSlot
            || Stream.of(folder, CheckpointFolder.ofScript(config))
                .anyMatch(own -> own.home().equals(Optional.of(home.toString())));
    try (Broker broker = Broker.connect(config.kafka())) {
      Map<Boolean, List<String>> byOwn =
          broker.openTransactions(stream).stream()
              .collect(
                  Collectors.partitioningBy(
                      id -> abortsAll || (ranHere && Broker.isFrom(home, id))));
      broker.fence(requireNonNull(byOwn.get(true)));
      if (!requireNonNull(byOwn.get(false)).isEmpty()) {
        out.println(
            "Left open, since this database may be a copy of the one that they belong to: the Kafka transactions "
                + String.join(", ", byOwn.get(false))
                + ". If their job is gone for good, they hold up consumers until they time out, or until \"recover --abort-transactions\".");
      }
    }
    setAside(folder, home, out);
  }

  boolean isAnothers(CheckpointFolder folder, Home home) {
    return folder.isOccupiedByAnother(home)
        || (!abortsAll
            && folder.home().filter(owner -> !owner.equals(home.toString())).isPresent());
  }

  void setAside(CheckpointFolder folder, Home home, PrintWriter out) {
    if (isAnothers(folder, home)) {
      out.println(
          "Left the checkpoints in "
              + folder.path()
              + " alone, since a job with another postgres.url or kafka.topic made them.");
    } else {
      folder.setAside();
    }
  }
}
