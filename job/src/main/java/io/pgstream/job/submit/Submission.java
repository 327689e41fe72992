package io.pgstream.job.submit;

import static java.util.Objects.requireNonNull;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.FlinkSettings;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.config.Release;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Home;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.postgres.RunnerLock;
import io.pgstream.job.postgres.StreamRow;
import io.pgstream.job.sink.Broker;
import io.pgstream.job.sink.Topics;
import io.pgstream.udfs.debezium.DebeziumOptions;
import io.pgstream.udfs.event.StreamSettings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/** One job being put together. It holds the locks of the job's streams until the job has them. */
public final class Submission implements AutoCloseable {

  /**
   * How a SQL connector learns of the config file. Flink's own channel, the table config, would
   * show the password on a web page.
   */
  private static final ThreadLocal<@Nullable Submission> CURRENT = new ThreadLocal<>();

  private final @Nullable Config config;
  private final String job;
  private final Map<Long, Run> runs = new TreeMap<>();
  private final Map<String, Integer> names = new HashMap<>();
  private final Map<Run, String> databases = new HashMap<>();
  private final List<Database> locks = new ArrayList<>();

  private final List<Transformation<?>> branches = new ArrayList<>();

  private Submission(@Nullable Config config, String job) {
    this.config = config;
    this.job = job;
  }

  /**
   * @param job as in {@link Run#job}
   */
  public static Submission begin(Config config, String job) {
    Submission submission = new Submission(config, job);
    CURRENT.set(submission);
    return submission;
  }

  /** Works with pgstream's own submission, or with a passing one where another program submits. */
  public static <T> T with(Function<Submission, T> work) {
    Submission current = CURRENT.get();
    if (current != null) {
      return work.apply(current);
    }
    try (Submission passing = new Submission(null, "")) {
      return work.apply(passing);
    }
  }

  /** Empty where another program submits. */
  public Optional<Config> config() {
    return Optional.ofNullable(config);
  }

  /** The streams that the job reads, by id. */
  public Collection<Run> runs() {
    return runs.values();
  }

  /** Sinks that connectors have added beside the query's own, which the planner would leave out. */
  public List<Transformation<?>> branches() {
    return branches;
  }

  /** The name, with a number after it if this job has already used it. */
  public String unique(String name) {
    int uses = names.merge(name, 1, Integer::sum);
    return uses == 1 ? name : name + "-" + uses;
  }

  /** Checks that a stream can run, and takes its lock. */
  public Run claim(PostgresConfig postgres, long stream) {
    if (runs.containsKey(stream)) {
      throw new PgstreamException(
          "Two tables read stream "
              + stream
              + ", and a slot has one reader. Read one table twice, or give each its own stream.id.");
    }
    try (Database database = Database.openWithTimeout(postgres)) {
      Precondition.TO_RUN.forEach(precondition -> precondition.require(database));
      StreamRow.require(database, stream);
      locks.add(RunnerLock.take(postgres, stream, job));
      Database.openForReplication(postgres, Map.of()).close();
      // The row is read under the lock, so that it has the number of the last run.
      Run run =
          Run.of(
              postgres,
              StreamRow.require(database, stream),
              Home.of(database, config().map(file -> file.kafka().topic()).orElse("")),
              job);
      runs.put(stream, run);
      databases.put(run, database.text("select current_database()"));
      return run;
    }
  }

  public StreamSettings settings(Run run, String defaultTopic) {
    return new StreamSettings(
        defaultTopic,
        config().map(Config::streamName).orElse(Config.DEFAULT_NAME),
        requireNonNull(databases.get(run)),
        Release.version(),
        run.id().toString(),
        config().map(Config::debezium).orElse(DebeziumOptions.DEFAULTS));
  }

  /** Checks that the default topic can be written, and returns the config fitted to the broker. */
  public static KafkaConfig reach(KafkaConfig given, ReadableConfig flink) {
    try (Broker broker = Broker.reach(given)) {
      KafkaConfig kafka = broker.fitted();
      FlinkSettings.requireCommitsInTime(flink, kafka);
      new Topics(broker).require(kafka.topic());
      return kafka;
    }
  }

  @Override
  public void close() {
    CURRENT.remove();
    locks.forEach(Database::abort);
  }
}
