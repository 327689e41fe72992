package io.pgstream.job.cli;

import io.pgstream.job.config.Release;
import picocli.CommandLine;

final class Version implements CommandLine.IVersionProvider {
  @Override
  public String[] getVersion() {
    return new String[] {"pgstream " + Release.version()};
  }
}
