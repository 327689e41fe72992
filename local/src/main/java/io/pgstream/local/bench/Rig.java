package io.pgstream.local.bench;

import io.pgstream.job.cli.Shutdown;
import io.pgstream.job.postgres.Database;
import io.pgstream.local.LocalKafka;
import io.pgstream.local.LocalPostgres;
import io.pgstream.local.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.AppInfoParser;

/** The servers that all contenders share. Kafka runs in this process. */
final class Rig {
  /** The checkout, which the launcher names. */
  static final Path ROOT = Path.of(System.getProperty("pgstream.root", "."));

  private final Shutdown shutdown;
  private final Plan plan;
  private final LocalPostgres postgres;
  private final LocalKafka kafka;
  private final Admin admin;
  private final Database server;
  private final Scratch scratch;
  private final Map<String, String> classPaths = new HashMap<>();
  private int count;

  Rig(Shutdown shutdown, Plan plan) throws Exception {
    this.shutdown = shutdown;
    this.plan = plan;
    scratch = shutdown.closes(new Scratch("bench"));
    // No checkpoint and no vacuum may fall into one contender's turn.
    postgres =
        shutdown.closes(
            LocalPostgres.start(
                "autovacuum = off",
                "checkpoint_timeout = 1d",
                "max_wal_size = 100GB",
                "shared_buffers = 512MB",
                "max_replication_slots = 200"));
    kafka =
        // With no delay at all, the broker's chore that deletes logs would spin.
        shutdown.closes(
            LocalKafka.start(
                Map.of(
                    "group.initial.rebalance.delay.ms",
                    "0",
                    "log.segment.delete.delay.ms",
                    "1000")));
    admin = shutdown.closes(Admin.create(Map.of("bootstrap.servers", kafka.brokers())));
    server = shutdown.closes(Database.openAsApplication(postgres.config("postgres")));
    warmTheBroker();
  }

  /** Else the first contender would pay for the compiling of the broker's code. */
  @SuppressWarnings("FutureReturnValueIgnored") // The last one is awaited.
  private void warmTheBroker() throws Exception {
    admin.createTopics(List.of(new NewTopic("warm-up", 1, (short) 1))).all().get();
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", brokers(), "compression.type", "lz4"),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      ProducerRecord<byte[], byte[]> record =
          new ProducerRecord<>("warm-up", new byte[12], new byte[400]);
      record.headers().add("id", new byte[40]);
      for (int left = plan.scaled(1_000_000); left > 1; left--) {
        producer.send(record);
      }
      producer.send(record).get();
    }
  }

  String describe() {
    return "%d cores, Java %s, Postgres %s, Kafka %s. Rounds: %d."
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("java.version"),
            server.text("show server_version").split(" ", 2)[0],
            AppInfoParser.getVersion(),
            plan.rounds());
  }

  Plan plan() {
    return plan;
  }

  LocalPostgres postgres() {
    return postgres;
  }

  String brokers() {
    return kafka.brokers();
  }

  Admin admin() {
    return admin;
  }

  /** An empty database in place of the last one, with no slots and no log left of that. */
  Database newDatabase() {
    while (server.is("select bool_or(active) from pg_replication_slots")) {
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
    server.execute("select pg_drop_replication_slot(slot_name) from pg_replication_slots");
    server.script("drop database if exists " + Trial.DATABASE + " with (force)");
    server.script("create database " + Trial.DATABASE);
    server.script("checkpoint");
    return Database.openAsApplication(postgres.config(Trial.DATABASE));
  }

  /** Gives a contender its slot, which holds all that is written from now on. */
  Trial enter(Contender contender, Database database, Backlog backlog) throws Exception {
    count++;
    Trial trial =
        new Trial(
            this,
            contender,
            count,
            backlog,
            Files.createDirectory(scratch.path().resolve("trial" + count)));
    contender.prepare(trial, database);
    return trial;
  }

  Child launch(Trial trial, ProcessBuilder command) throws IOException {
    return shutdown.closes(new Child(trial.contender().name(), command, trial.folder()));
  }

  /** A peer's libraries, which Maven fetches when it is first needed. */
  String classPathOf(String peer) throws Exception {
    if (!classPaths.containsKey(peer)) {
      Path folder = Files.createDirectory(scratch.path().resolve(peer));
      progress("Maven is fetching %s", peer);
      Path project = ROOT.resolve("local/peers").resolve(peer);
      ProcessBuilder maven =
          new ProcessBuilder(
              "mvn",
              "--batch-mode",
              "--quiet",
              "--file",
              project.toString(),
              "compile",
              "dependency:build-classpath",
              "-Dmdep.outputFile=" + folder.resolve("classpath"),
              "-Dquick");
      shutdown.closes(new Child("Maven, for " + peer + ",", maven, folder)).awaitSuccess();
      classPaths.put(
          peer,
          project.resolve("target/classes") + ":" + Files.readString(folder.resolve("classpath")));
    }
    return classPaths.get(peer);
  }

  /** Goes to standard error, so that standard output has only the tables. */
  static void progress(String format, Object... values) {
    System.err.println(String.format(Locale.ROOT, format, values));
  }
}
