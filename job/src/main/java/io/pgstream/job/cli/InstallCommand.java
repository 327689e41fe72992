package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.store.Store;
import io.pgstream.job.stream.Installer;
import java.io.PrintWriter;
import picocli.CommandLine.Command;

@Command(
    name = "install",
    description =
        "Create or migrate the pgstream schema, and create the stream's publication and slot.")
final class InstallCommand extends StreamCommand {
  @Override
  int run(Config config, PrintWriter out) {
    try (Database database = Database.open(config.postgres())) {
      boolean isNew = new Installer(database, config.streamId()).install();
      out.println(
          "Stream "
              + config.streamId()
              + (isNew ? " is installed in " : " is up to date in ")
              + config.postgres()
              + ". Postgres keeps its log for this stream until \"pgstream run\" has delivered it.");
      if (!new Store(database, config.streamId()).subscriptions().hasEventTrigger()) {
        out.println(
            "This role may not create event triggers, so most DDL on a subscribed table applies when the running job notices it.");
      }
    }
    return 0;
  }
}
