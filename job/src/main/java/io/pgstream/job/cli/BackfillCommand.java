package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.store.BackfillStore;
import io.pgstream.job.store.Store;
import io.pgstream.job.stream.Slot;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "backfill",
    description = "Send a subscription's existing rows, and show the progress.")
final class BackfillCommand extends StreamCommand {
  private static final int WIDTH = 30;

  @Parameters(paramLabel = "KEY", description = "The subscription's key.")
  private String key = "";

  @Option(
      names = "--rate",
      paramLabel = "ROWS",
      description = "Read at most this many rows a second.")
  private @Nullable Integer rate;

  @Option(names = "--cancel", description = "Cancel the key's running backfill.")
  private boolean cancel;

  @Override
  int run(Config config, PrintWriter out) throws InterruptedException {
    try (Database database = Database.open(config.postgres())) {
      List<Store> streams = streamsOf(config, database);
      Store store =
          streams.stream()
              .filter(
                  one ->
                      one.subscriptions().all().stream()
                          .anyMatch(subscribed -> subscribed.key().equals(key)))
              .findFirst()
              .orElse(streams.get(0));
      long stream = store.stream();
      BackfillStore backfills = store.backfills();
      if (cancel) {
        out.println("Backfills cancelled: " + backfills.cancel(key));
        return 0;
      }
      List<String> ids = backfills.start(key, rate);
      if (Slot.find(database, stream).filter(Slot::active).isEmpty()) {
        err()
            .println(
                "The stream is not running. The backfill begins when it does, also if you stop this command.");
      }
      BackfillStore.Totals now = backfills.totals(ids);
      for (; now.running(); now = backfills.totals(ids)) {
        int filled = (int) Math.min(WIDTH, WIDTH * now.rows() / Math.max(1, now.estimate()));
        err()
            .print(
                "\r["
                    + "#".repeat(filled)
                    + " ".repeat(WIDTH - filled)
                    + "] "
                    + now.rows()
                    + " of about "
                    + Math.max(now.rows(), now.estimate())
                    + " rows");
        err().flush();
        TimeUnit.MILLISECONDS.sleep(250);
      }
      err().print("\r" + " ".repeat(3 * WIDTH) + "\r");
      err().flush();
      if (now.problem() != null) {
        throw new PgstreamException(
            "The backfill of \""
                + key
                + "\" stopped after "
                + now.rows()
                + " rows: "
                + now.problem());
      }
      out.println("The backfill of \"" + key + "\" is done: " + now.rows() + " rows.");
    }
    return 0;
  }
}
