package io.pgstream.job.cli;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.postgres.Slot;
import io.pgstream.job.postgres.StreamRow;
import io.pgstream.job.run.CheckpointFolder;
import io.pgstream.job.sink.Broker;
import io.pgstream.job.sink.Topics;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "check",
    description = "Test every precondition, and print the remedy for each that fails.")
final class CheckCommand extends StreamCommand {
  private static final Duration KAFKA_TIMEOUT = Duration.ofSeconds(5);

  private int failures;

  @Override
  int run(Config config, PrintWriter out) {
    check(out, "Postgres", () -> checkPostgres(config, out));
    check(
        out,
        "Kafka",
        () -> {
          KafkaConfig kafka;
          try (Broker broker = new Broker(config.kafka(), KAFKA_TIMEOUT)) {
            kafka = broker.fitted();
            check(out, "Kafka's transaction log", broker::requireTransactionLog);
          }
          try (Topics topics = new Topics(kafka)) {
            Stream.of(kafka.topic(), kafka.deadLetterTopic())
                .forEach(topic -> check(out, "topic " + topic, () -> topics.require(topic)));
          }
        });
    return failures == 0 ? 0 : 1;
  }

  private void checkPostgres(Config config, PrintWriter out) {
    try (Database database = Database.openWithTimeout(config.postgres())) {
      for (Precondition precondition : Precondition.values()) {
        check(
            out,
            precondition.name().toLowerCase(Locale.ROOT).replace('_', ' '),
            () -> Precondition.require(database, precondition));
      }
      check(
          out,
          "free slots and senders",
          () ->
              refuseAny(
                  database.texts(
                      """
                      select 'No replication slot is free. Drop one, or raise max_replication_slots.' from pg_replication_slots
                      having count(*) >= current_setting('max_replication_slots')::int and bool_or(slot_name = ?) is not true
                      union all
                      select 'No WAL sender is free. Raise max_wal_senders.' from pg_stat_replication
                      having count(*) >= current_setting('max_wal_senders')::int
                      """,
                      StreamRow.nameOf(config.streamId()))));
      if (database.is("select current_setting('max_slot_wal_keep_size') = '-1'")) {
        out.println(
            "note    max_slot_wal_keep_size has no limit, so a stream that stays down can fill the disk. With one, it ends in a gap instead.");
      }
      if (!database.is("select to_regclass('pgstream.streams') is not null")
          || StreamRow.find(database, config.streamId()).isEmpty()) {
        out.println("note    The stream is not installed yet. Run \"pgstream install\".");
        return;
      }
      StreamRow stream = StreamRow.require(database, config.streamId());
      check(out, "slot and publication", () -> Slot.requireWhole(database, stream.id()));
      check(
          out,
          "subscriptions and replica identities",
          () ->
              refuseAny(
                  database.texts(
                      """
                      select format('Subscription "%s": %s.', key, problem) from pgstream.subscription_status where stream_id = ? and problem is not null
                      union all
                      select format('%s lacks its full replica identity. Run: select pgstream.follow_ddl(null);', c.oid::regclass)
                      from pgstream.definitions d, pgstream.family(d.relid) member join pg_class c on c.oid = member
                      where stream_id = ? and relkind in ('r', 'p') and relreplident <> 'f'
                      """,
                      stream.id(), stream.id())));
      check(
          out,
          "checkpoint directory",
          () -> CheckpointFolder.ofStream(config, stream.identity()).latest());
    }
  }

  private static void refuseAny(List<String> problems) {
    if (!problems.isEmpty()) {
      throw new PgstreamException(String.join(" ", problems));
    }
  }

  private void check(PrintWriter out, String name, Runnable test) {
    int before = failures;
    try {
      test.run();
      if (failures == before) {
        out.println("ok      " + name);
      }
    } catch (PgstreamException e) {
      failures++;
      out.println("FAILED  " + name + ": " + e.getMessage());
    }
  }
}
