package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.run.CheckpointFolder;
import io.pgstream.job.store.Store;
import io.pgstream.job.store.StreamRow;
import io.pgstream.job.stream.Home;
import io.pgstream.job.stream.Installer;
import io.pgstream.job.stream.RunnerLock;
import io.pgstream.job.stream.Slot;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
    name = "uninstall",
    description =
        "Drop the stream's slot, publication, subscriptions and triggers, and restore replica identities.")
final class UninstallCommand extends StreamCommand {
  @CommandLine.Mixin private final Leftovers leftovers = new Leftovers();

  @Override
  int run(Config config, PrintWriter out) throws Exception {
    try (Database database = Database.open(config.postgres())) {
      Precondition.SCHEMA_ACCESS.require(database);
      List<Store> streams = streamsOf(config, database);
      AutoCloseable locks = RunnerLock.takeAll(streams);
      try (locks) {
        Installer.removeAbandoned(streams.get(0));
        endLeftovers(config, streams, out);
        streams.forEach(store -> uninstall(store, out));
      }
    }
    return 0;
  }

  private void endLeftovers(Config config, List<Store> streams, PrintWriter out) {
    Database database = streams.get(0).database();
    Home home = Home.of(database, config.kafka());
    try {
      streams.forEach(
          store ->
              leftovers.end(
                  config, store.require(), home, Slot.exists(database, store.stream()), out));
      leftovers.setAside(CheckpointFolder.ofScript(config), home, out);
    } catch (PgstreamException e) {
      // The slot must go even if Kafka already has.
      err().println("Going on without Kafka or the checkpoints. " + e.getMessage());
    }
  }

  private static void uninstall(Store store, PrintWriter out) {
    long id = store.stream();
    store
        .database()
        .execute(
            "select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = ? and database = current_database()",
            StreamRow.nameOf(id));
    store.delete();
    out.println("Stream " + id + " is uninstalled from " + store.database().config() + ".");
    if (!store.hasAnyStream()) {
      out.println(
          "It was the last. To remove the stored events and all else: drop schema pgstream cascade;");
    } else if (!store.events().isEmpty()) {
      out.println(
          "Its stored events stay. To remove them: delete from pgstream.events where stream_id = "
              + id
              + ";");
    }
  }
}
