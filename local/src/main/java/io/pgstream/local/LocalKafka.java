package io.pgstream.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import org.jspecify.annotations.Nullable;

/**
 * One KRaft broker in this process, on free loopback ports. Only what a single node needs differs
 * from Kafka's defaults.
 */
public final class LocalKafka implements AutoCloseable {
  private final Scratch scratch = new Scratch("kafka");
  private final int port = Ports.free();
  private final Properties settings = new Properties();
  private final Optional<BrokerProcess> other = BrokerProcess.ifAsked(scratch.path());
  private @Nullable KafkaRaftServer server;

  private LocalKafka() throws IOException {}

  public static LocalKafka start() throws Exception {
    return start(Map.of());
  }

  public static LocalKafka start(Map<String, String> overrides) throws Exception {
    LocalKafka kafka = new LocalKafka();
    kafka.configure();
    // Listeners are added to the two that it needs.
    overrides.forEach(
        (key, value) ->
            kafka.settings.merge(
                key, value, (own, given) -> key.equals("listeners") ? own + "," + given : given));
    kafka.format();
    kafka.resume();
    return kafka;
  }

  private void configure() {
    String controller = "127.0.0.1:" + Ports.free();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("listeners", "PLAINTEXT://" + brokers() + ",CONTROLLER://" + controller);
    settings.put(
        "listener.security.protocol.map",
        "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL");
    settings.put("log.dirs", scratch.path().toString());
    for (String log : List.of("offsets.topic", "transaction.state.log")) {
      settings.put(log + ".replication.factor", "1");
      settings.put(log + ".num.partitions", "1");
    }
    settings.put("transaction.state.log.min.isr", "1");
    settings.put("log.cleaner.dedupe.buffer.size", "4194304");
  }

  private void format() throws Exception {
    if (other.isPresent()) {
      other.get().format(settings);
      return;
    }
    String folder = scratch.path().toString();
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setNodeId(1)
        .setClusterId(Uuid.randomUuid().toString())
        .setControllerListenerName("CONTROLLER")
        .setReleaseVersion(MetadataVersion.latestProduction())
        .setMetadataLogDirectory(folder)
        .addDirectory(folder)
        .run();
  }

  public void resume() {
    if (other.isPresent()) {
      other.get().start(brokers());
      return;
    }
    server = new KafkaRaftServer(kafka.server.KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
  }

  public void halt() {
    other.ifPresent(BrokerProcess::stop);
    if (server != null) {
      server.shutdown();
      server.awaitShutdown();
      server = null;
    }
  }

  /** For running the same broker in another process, while this one is halted. */
  public Map<String, String> settings() {
    return settings.stringPropertyNames().stream()
        .collect(Collectors.toMap(key -> key, settings::getProperty));
  }

  public int port() {
    return port;
  }

  public String brokers() {
    return "127.0.0.1:" + port;
  }

  @Override
  public void close() throws IOException {
    halt();
    scratch.close();
  }
}
