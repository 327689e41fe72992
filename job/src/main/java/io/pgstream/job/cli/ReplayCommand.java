package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.StreamRow;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "replay",
    description = "Send stored rows of pgstream.events again, with the same ids.")
final class ReplayCommand extends StreamCommand {
  @Option(
      names = "--from",
      required = true,
      paramLabel = "TIME",
      description = "Such as 2024-12-12T10:30:00Z. In UTC unless it has a zone.")
  private String from = "";

  @Option(
      names = "--to",
      paramLabel = "TIME",
      description = "The first time to leave out. The default is now.")
  private String to = "now";

  @Override
  int run(Config config, PrintWriter out) {
    try (Database database = Database.open(config.postgres())) {
      long stream = StreamRow.require(database, config.streamId()).id();
      String until = database.text("select ?::timestamptz", to);
      // An hour at a time, so that there is progress to show and no transaction is huge.
      List<String> hours =
          database.texts(
              "select distinct date_trunc('hour', created_at) from pgstream.events where stream_id = ? and created_at >= ?::timestamptz and created_at < ?::timestamptz order by 1",
              stream,
              from,
              until);
      long total = 0;
      for (String hour : hours) {
        total +=
            Long.parseLong(
                database.text(
                    "select pgstream.send_again(?, greatest(h, ?::timestamptz), least(h + '1 hour', ?::timestamptz), null) from (values (?::timestamptz)) given (h)",
                    stream,
                    from,
                    until,
                    hour));
        err().println(hour + ": " + total + " so far");
      }
      out.println("Events that the stream will send again: " + total + ".");
    }
    return 0;
  }
}
