package io.pgstream.job.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SqlWidthTest {
  /** A released migration never changes. */
  private static final Set<String> EXEMPT = Set.of("001_tables.sql", "002_runs_and_ddl.sql");

  static List<Path> files() throws IOException {
    try (Stream<Path> all = Files.walk(Path.of("..", "sql"))) {
      return all.filter(file -> file.toString().endsWith(".sql"))
          .filter(file -> !EXEMPT.contains(file.getFileName().toString()))
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("files")
  void noLineIsWiderThan120Columns(Path file) throws IOException {
    assertThat(Files.readAllLines(file).stream().filter(line -> line.length() > 120))
        .as("the lines of %s that are wider than 120 columns", file)
        .isEmpty();
  }
}
