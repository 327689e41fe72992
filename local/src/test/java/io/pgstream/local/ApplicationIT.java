package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Cluster;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.Workload;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Application mode on separate processes, where each JobManager that takes over runs main again.
 */
@Tag(Servers.DEPLOYMENT)
class ApplicationIT {
  @TempDir static Path folder;
  @AutoClose final TestStream stream = new TestStream().without("flink");

  private Map<String, String> highAvailability() throws Exception {
    // A busy disk must not cost a JobManager its leadership.
    System.setProperty("zookeeper.forceSync", "no");
    ServerCnxnFactory zooKeeper =
        ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", 0), 20);
    zooKeeper.startup(new ZooKeeperServer(folder.toFile(), folder.toFile(), 200));
    stream.closes(zooKeeper::shutdown);
    return Map.of(
        "high-availability.type",
        "zookeeper",
        "high-availability.zookeeper.quorum",
        "127.0.0.1:" + zooKeeper.getLocalPort(),
        "high-availability.zookeeper.client.session-timeout",
        "4s",
        "high-availability.zookeeper.client.tolerate-suspended-connections",
        "true",
        "high-availability.storageDir",
        folder.resolve("ha").toUri().toString());
  }

  @Test
  void theJobGoesOnExactlyOnceAfterItsJobManagerIsKilled() throws Exception {
    Workload load = stream.install().closes(new Workload(stream, 6));
    Path config = Path.of(stream.configFile());
    Cluster cluster =
        stream.closes(
            Cluster.application(highAvailability(), "run", "--config", config.toString()));
    List<Received> events = new ArrayList<>(stream.next(100));
    List<String> job = cluster.jobs();

    // The recovered job and main race for the lock. A pipe as its config file makes main come
    // second.
    Files.delete(config);
    assertThat(new Program(List.of("mkfifo", config.toString()), Map.of()).exitCode()).isZero();
    cluster.replaceJobManager();
    cluster.awaitInLog("Completed checkpoint");
    List<String> feed = List.of("cp", stream.configFile(), config.toString());
    assertThat(stream.closes(new Program(feed, Map.of())).exitCode()).isZero();
    Wait.until(
        "main to end",
        () ->
            cluster
                .jobManagerLog()
                .matches("(?s).*(was recovered successfully|Application failed).*"));
    assertThat(cluster.jobManagerLog().lines())
        .filteredOn(line -> line.matches(".*(already running|Application failed).*"))
        .isEmpty();

    load.close();
    events.addAll(stream.events());
    load.verify(events);
    assertThat(cluster.jobs()).isEqualTo(job);
    stream.awaitAcknowledged();
  }

  @Test
  void inReactiveModeEveryOperatorTakesAllSlots() throws Exception {
    Map<String, String> settings = new HashMap<>(Cluster.ADAPTIVE);
    settings.put("scheduler-mode", "reactive");
    Workload load = stream.install().closes(new Workload(stream, 7));
    Cluster cluster =
        stream.closes(Cluster.application(settings, "run", "--config", stream.configFile()));
    cluster.awaitParallelism(3);
    load.close();
    load.verify(stream.events());
    stream.awaitAcknowledged();
  }
}
