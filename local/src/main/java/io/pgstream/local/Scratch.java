package io.pgstream.local;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * A temporary folder that goes when this process does, even by {@code kill -9}: a small shell waits
 * for the end of a pipe from this process, runs a last command, and removes the folder.
 */
public final class Scratch implements AutoCloseable {
  private static final String JANITOR =
      "trap '' INT TERM HUP; read -r _; folder=$1; shift; \"$@\"; rm -rf \"$folder\"";

  private final Path path;
  private final Process janitor;

  public Scratch(String name) throws IOException {
    this(name, folder -> List.of("true"));
  }

  Scratch(String name, Function<Path, List<String>> lastCommand) throws IOException {
    path = Files.createTempDirectory("pgstream-" + name + "-");
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", JANITOR, "janitor", path.toString()));
    command.addAll(lastCommand.apply(path));
    janitor =
        new ProcessBuilder(command)
            .directory(new File("/"))
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
  }

  public Path path() {
    return path;
  }

  @Override
  public void close() throws IOException {
    janitor.getOutputStream().close();
    janitor.onExit().join();
  }
}
