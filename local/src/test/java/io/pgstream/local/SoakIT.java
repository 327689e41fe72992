package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.AuditedLoad;
import io.pgstream.local.fixture.Program;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Relay;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Faults of every kind, at random, under load. It runs only when asked for a number of them. */
@EnabledIfSystemProperty(named = "faults", matches = "\\d+")
class SoakIT {
  private enum Fault {
    KILL_JOB,
    RESCALE,
    KILL_BROKER,
    KILL_POSTGRES,
    CUT_POSTGRES,
    CUT_KAFKA,
    DDL,
    EDIT
  }

  private static final long SEED = Long.getLong("seed", 1);

  private final Random random = new Random(SEED);
  private final Map<String, List<String>> received = new HashMap<>();
  private final Set<String> ids = new HashSet<>();
  private int events;

  @AutoClose private Program broker;
  @AutoClose private LocalKafka kafka;
  @AutoClose private LocalPostgres postgres;
  @AutoClose private Relay toPostgres;
  @AutoClose private Relay toKafka;
  private TestStream stream;
  private AuditedLoad load;

  @Test
  void nothingIsLostDoubledOrReordered() throws Exception {
    postgres = LocalPostgres.start();
    toPostgres = new Relay(postgres.port());
    toKafka = new Relay(0);
    kafka =
        LocalKafka.start(
            Map.of(
                "advertised.listeners",
                "PLAINTEXT://" + toKafka.address(),
                "num.partitions",
                "4",
                "broker.heartbeat.interval.ms",
                "300",
                "broker.session.timeout.ms",
                "2000"));
    kafka.halt();
    toKafka.leadTo(kafka.port());
    startBroker();
    try (TestStream own = new TestStream(postgres, toKafka.address(), 1)) {
      stream =
          own.install()
              .through(toPostgres)
              .flink("execution.checkpointing.interval", "200ms")
              .flink("restart-strategy.exponential-delay.max-backoff", "2s");
      load = stream.closes(new AuditedLoad(stream, SEED));
      stream.spawn();
      Map<Fault, Integer> counts = new EnumMap<>(Fault.class);
      for (int fault = 0; fault < Integer.getInteger("faults"); fault++) {
        // One in four falls into the recovery from the one before.
        if (random.nextInt(4) > 0) {
          awaitProgress();
        }
        Fault kind = Fault.values()[random.nextInt(Fault.values().length)];
        System.out.println("fault " + (fault + 1) + ": " + kind + ", after " + events + " events");
        inject(kind);
        counts.merge(kind, 1, Integer::sum);
      }
      load.close();
      stream.events().forEach(this::note);
      verify(load.expected());
      System.out.println(
          "seed " + SEED + ": " + events + " events, each once and in order, through " + counts);
    }
  }

  private void inject(Fault fault) throws Exception {
    switch (fault) {
      case KILL_JOB -> {
        stream.kill();
        stream.spawn();
      }
      case RESCALE -> {
        if (random.nextBoolean()) {
          stream.process().terminate();
        }
        stream.kill();
        stream.flink("parallelism.default", 1 + random.nextInt(4)).spawn();
      }
      case KILL_BROKER -> {
        broker.kill();
        startBroker();
      }
      case KILL_POSTGRES -> {
        postgres.halt();
        postgres.resume();
        stream.reconnect();
      }
      case CUT_POSTGRES -> toPostgres.cut();
      case CUT_KAFKA -> toKafka.cut();
      case DDL -> load.alterTable(random);
      case EDIT -> load.editSubscription(random);
    }
  }

  private void startBroker() throws IOException {
    Path settings =
        Files.write(
            Servers.SCRATCH.resolve("broker.properties"),
            kafka.settings().entrySet().stream().map(Object::toString).toList());
    broker =
        Program.java(
            List.of(
                "-Xmx512m",
                "-cp",
                System.getProperty("java.class.path"),
                "kafka.Kafka",
                settings.toString()),
            Map.of());
    try (Admin admin =
        Admin.create(
            Map.of("bootstrap.servers", toKafka.address(), "reconnect.backoff.max.ms", "100"))) {
      Wait.until("the broker", () -> !admin.describeCluster().nodes().get().isEmpty());
    }
  }

  /** Until events flow that were written after the last fault. */
  private void awaitProgress() {
    long since = Long.parseLong(stream.text("select pg_current_xact_id()::text"));
    Wait.until(
        "progress",
        () -> {
          assertThat(stream.process().isAlive()).as(stream.process()::err).isTrue();
          List<Received> more = stream.consumers().poll();
          more.forEach(this::note);
          return more.stream()
              .anyMatch(
                  event ->
                      event.key().startsWith("writer") && Long.parseLong(event.get("tag")) > since);
        });
  }

  private void note(Received event) {
    assertThat(ids.add(event.id())).as("%s comes once", event).isTrue();
    received
        .computeIfAbsent(event.key(), key -> new ArrayList<>())
        .add(AuditedLoad.essence(event.json()));
    events++;
  }

  private void verify(Map<String, List<String>> expected) {
    expected.forEach((key, wanted) -> assertThat(received.get(key)).as(key).isEqualTo(wanted));
    assertThat(received.size()).isEqualTo(expected.size());
  }
}
