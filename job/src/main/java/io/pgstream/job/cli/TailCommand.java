package io.pgstream.job.cli;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.kafka.Broker;
import java.io.PrintWriter;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "tail",
    description = "Print a topic's committed events, one a line, from its beginning.")
final class TailCommand extends StreamCommand {
  @Parameters(arity = "0..1", paramLabel = "TOPIC", description = "The default is kafka.topic.")
  private @Nullable String topic;

  @Option(
      names = "--metadata",
      description = "Print each event's partition, offset, key and headers too.")
  private boolean metadata;

  @Option(names = "--max", paramLabel = "N", description = "Exit after this many events.")
  private long max = Long.MAX_VALUE;

  @Override
  int run(Config config, PrintWriter out) throws InterruptedException {
    String name = requireNonNullElse(topic, config.kafka().topic());
    if (max < 0) {
      throw new PgstreamException("--max is negative. Give a number of events, or leave it out.");
    } else if (!KafkaConfig.isLegalTopic(name)) {
      throw new PgstreamException(
          "\"" + name + "\" is not a topic that events can go to. Check the name.");
    }
    Broker.connect(config.kafka()).close();
    try (TopicReader reader = new TopicReader(config.kafka(), name)) {
      if (!reader.topicExists()) {
        err().println("Waiting for the topic " + name + ", which does not exist yet.");
      }
      long left = max;
      // An error on standard output means that the reader of a pipe has gone.
      while (left > 0 && !out.checkError()) {
        for (ConsumerRecord<byte[], byte[]> record : reader.poll()) {
          if (left-- > 0) {
            out.println(metadata ? TopicReader.withMetadata(record) : TopicReader.value(record));
          }
        }
      }
    } catch (TopicAuthorizationException e) {
      throw new PgstreamException(
          "Kafka does not let this client read "
              + name
              + ". Allow it Read and Describe on the topic.",
          e);
    }
    return 0;
  }
}
