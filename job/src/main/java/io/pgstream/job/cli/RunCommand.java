package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.run.EmbeddedRun;
import java.io.PrintWriter;
import picocli.CommandLine.Command;

@Command(name = "run", description = "Run the stream. It resumes from its latest checkpoint.")
final class RunCommand extends StreamCommand {
  @Override
  int run(Config config, PrintWriter out) throws Exception {
    try (Shutdown shutdown = new Shutdown()) {
      EmbeddedRun run = shutdown.closes(EmbeddedRun.start(config));
      out.println(
          "Stream "
              + config.streamId()
              + " is running from "
              + config.postgres()
              + " to "
              + config.kafka()
              + ". Web UI: "
              + run.webUi());
      run.ended().get();
    }
    return 0;
  }
}
