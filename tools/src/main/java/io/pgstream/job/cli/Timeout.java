package io.pgstream.job.cli;

import java.time.Duration;
import picocli.CommandLine.Option;

/** The option of the commands that wait for the job. */
final class Timeout {
  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      converter = Times.Span.class,
      description = "How long to wait for the job to deliver. The default is 60s.")
  Duration value = Duration.ofSeconds(60);
}
