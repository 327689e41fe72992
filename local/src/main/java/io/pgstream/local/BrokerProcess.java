package io.pgstream.local;

import io.pgstream.job.PgstreamException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * A broker of another Kafka version, in a process of its own, from the jars in PGSTREAM_KAFKA_LIBS.
 */
final class BrokerProcess {
  private final String jars;
  private final Path folder;
  private @Nullable Process process;

  private BrokerProcess(String jars, Path folder) {
    this.jars = jars;
    this.folder = folder;
  }

  static Optional<BrokerProcess> ifAsked(Path folder) {
    return Optional.ofNullable(System.getenv("PGSTREAM_KAFKA_LIBS"))
        .map(jars -> new BrokerProcess(jars, folder));
  }

  void format(Properties settings) throws IOException, InterruptedException {
    try (OutputStream out = Files.newOutputStream(settingsFile())) {
      settings.store(out, null);
    }
    if (launch(
                "kafka.tools.StorageTool",
                "format",
                "-t",
                Uuid.randomUuid().toString(),
                "-c",
                settingsFile().toString())
            .waitFor()
        != 0) {
      throw failure();
    }
  }

  void start(String brokers) {
    try (Admin admin =
        Admin.create(Map.of("bootstrap.servers", brokers, "reconnect.backoff.max.ms", "100"))) {
      Process started = launch("kafka.Kafka", settingsFile().toString());
      process = started;
      Runtime.getRuntime().addShutdownHook(new Thread(started::destroyForcibly));
      while (admin.describeCluster().nodes().get().isEmpty()) {
        TimeUnit.MILLISECONDS.sleep(100);
      }
    } catch (IOException | ExecutionException | InterruptedException e) {
      throw failure();
    }
  }

  void stop() {
    if (process != null) {
      process.destroy();
      process.onExit().join();
    }
  }

  private Path settingsFile() {
    return folder.resolve("broker.properties");
  }

  private Process launch(String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                jars + "/*"));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("broker.out").toFile())
        .start();
  }

  private PgstreamException failure() {
    return new PgstreamException(
        "The Kafka in " + jars + " did not start. See " + folder.resolve("broker.out") + ".");
  }
}
