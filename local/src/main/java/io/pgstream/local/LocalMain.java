package io.pgstream.local;

import io.pgstream.job.cli.Main;

/** The command line, with the commands that need local servers. */
public final class LocalMain {
  private LocalMain() {}

  public static void main(String[] args) {
    System.exit(Main.commandLine(new DemoCommand()).execute(args));
  }
}
