package io.pgstream.job.cli;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.FlinkSettings;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.kafka.Broker;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.store.Store;
import io.pgstream.job.stream.Slot;
import io.pgstream.udfs.json.Json;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.CheckpointingOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description =
        "Show the stream's lag, the log that it holds, its subscriptions, backfills and dead letters.")
final class StatusCommand extends StreamCommand {

  @Option(names = "--json", description = "Print it as one JSON object.")
  private boolean json;

  @Override
  int run(Config config, PrintWriter out) {
    List<Json> streams = new ArrayList<>();
    try (Database database = Database.openWithTimeout(config.postgres())) {
      if (!new Store(database, config.streamId()).mayReadStatus()) {
        Precondition.RIGHT_TO_RUN.require(database);
      }
      Duration interval =
          FlinkSettings.of(config, Map.of(), Map.of())
              .get(CheckpointingOptions.CHECKPOINTING_INTERVAL);
      for (Store store : streamsOf(config, database)) {
        Json status = store.status(interval);
        status
            .fields()
            .put(
                "gap",
                Slot.gap(database, store.stream())
                    .<Json>map(Json.Str::new)
                    .orElse(Json.Null.VALUE));
        streams.add(status);
      }
    }
    Json first = streams.get(0);
    first.fields().put("dead_letters", deadLetters(config.kafka()));
    if (json) {
      first.fields().put("other_streams", new Json.Arr(streams.subList(1, streams.size())));
      out.println(first.compact());
    } else {
      streams.forEach(status -> print(status, out));
    }
    return 0;
  }

  private static void print(Json status, PrintWriter out) {
    status
        .fields()
        .forEach(
            (name, value) -> {
              out.println(
                  name.replace('_', ' ')
                      + ": "
                      + (value instanceof Json.Arr
                          ? value.items().size()
                          : value.isNull() ? "-" : value.text()));
              value
                  .items()
                  .forEach(
                      item ->
                          out.println(
                              item.fields().values().stream()
                                  .filter(field -> !field.isNull())
                                  .map(Json::text)
                                  .collect(joining("  ", "  ", ""))));
            });
  }

  /** Null if Kafka cannot be asked. */
  private Json deadLetters(KafkaConfig kafka) {
    try (Broker broker = new Broker(kafka, Duration.ofSeconds(5))) {
      broker.await(broker.admin().describeCluster().nodes());
    } catch (PgstreamException e) {
      err().println(e.getMessage());
      return Json.Null.VALUE;
    }
    try (TopicReader reader = new TopicReader(kafka, kafka.deadLetterTopic())) {
      return new Json.Num(BigDecimal.valueOf(reader.count()));
    }
  }
}
