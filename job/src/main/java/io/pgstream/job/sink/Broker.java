package io.pgstream.job.sink;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.error.PgstreamException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;

/** Kafka's admin client, with failures as lines that a user can act on. */
public final class Broker implements AutoCloseable {
  private final KafkaConfig config;
  private final Admin admin;

  public Broker(KafkaConfig config, Duration timeout) {
    this.config = config;
    Properties properties = config.client();
    properties.put("default.api.timeout.ms", Long.toString(timeout.toMillis()));
    properties.put("request.timeout.ms", Long.toString(timeout.toMillis()));
    try {
      admin = Admin.create(properties);
    } catch (KafkaException e) {
      throw new PgstreamException(
          "Cannot set up a client for Kafka at "
              + config
              + ": "
              + rootMessage(e)
              + ". Check kafka.brokers and kafka.properties.");
    }
  }

  /** What Kafka's JAAS parser says of a mistake can quote the password. */
  private String rootMessage(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    boolean jaas =
        root instanceof IllegalArgumentException
            && config.properties().containsKey("sasl.jaas.config");
    return jaas ? "sasl.jaas.config is not a JAAS entry" : String.valueOf(root.getMessage());
  }

  public Admin admin() {
    return admin;
  }

  /** The exception's cause is Kafka's own. */
  public <T> T await(KafkaFuture<T> result) {
    try {
      return result.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PgstreamException("Interrupted while waiting for Kafka.", e);
    } catch (ExecutionException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      String problem;
      if (cause instanceof org.apache.kafka.common.errors.TimeoutException) {
        problem =
            "nothing answers there. Check kafka.brokers, that the broker runs, and security.protocol in kafka.properties.";
      } else if (cause instanceof AuthenticationException) {
        problem = rootMessage(cause) + ". Check the credentials in kafka.properties.";
      } else {
        problem = rootMessage(cause);
      }
      throw new PgstreamException("Kafka at " + config + ": " + problem, cause);
    }
  }

  /** A topic's or a broker's setting, unless this client may not see it. */
  Optional<String> setting(ConfigResource.Type type, String name, String key) {
    ConfigResource resource = new ConfigResource(type, name);
    try {
      return Optional.ofNullable(
              await(admin.describeConfigs(List.of(resource)).all()).get(resource))
          .map(settings -> settings.get(key))
          .map(ConfigEntry::value);
    } catch (PgstreamException e) {
      if (e.getCause() instanceof AuthorizationException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Checks that the broker answers, and keeps the transaction timeout within its limit. */
  public KafkaConfig fitted() {
    String node = await(admin.describeCluster().nodes()).iterator().next().idString();
    int limit =
        setting(ConfigResource.Type.BROKER, node, "transaction.max.timeout.ms")
            .map(Integer::parseInt)
            .orElse(Integer.MAX_VALUE);
    if (!config.exactlyOnce() || config.producerSetting("transaction.timeout.ms") <= limit) {
      return config;
    } else if (config.properties().containsKey("transaction.timeout.ms")) {
      throw new PgstreamException(
          "kafka.properties.transaction.timeout.ms is above the broker's transaction.max.timeout.ms of "
              + limit
              + ". Lower the one or raise the other.");
    }
    return config.withDefault("transaction.timeout.ms", Integer.toString(limit));
  }

  /**
   * Kafka creates its transaction log at the first transaction, and that fails with too few
   * brokers.
   */
  public void requireTransactionLog() {
    Collection<org.apache.kafka.common.Node> nodes = await(admin.describeCluster().nodes());
    int copies =
        setting(
                ConfigResource.Type.BROKER,
                nodes.iterator().next().idString(),
                "transaction.state.log.replication.factor")
            .map(Integer::parseInt)
            .orElse(1);
    if (config.exactlyOnce() && copies > nodes.size()) {
      throw new PgstreamException(
          "transaction.state.log.replication.factor is "
              + copies
              + ", but "
              + nodes.size()
              + " brokers are up. Lower it and transaction.state.log.min.isr, or add brokers.");
    }
  }

  public void abortTransactions(String idPrefix) {
    List<String> open =
        await(admin.listTransactions().all()).stream()
            .filter(found -> found.state() == TransactionState.ONGOING)
            .map(TransactionListing::transactionalId)
            .filter(id -> id.startsWith(idPrefix))
            .toList();
    if (!open.isEmpty()) {
      await(admin.fenceProducers(open).all());
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
