package io.pgstream.job.submit;

import io.pgstream.job.config.Config;
import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.config.Options;
import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.config.Release;
import io.pgstream.job.config.Settings;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.kafka.Broker;
import io.pgstream.job.kafka.Topics;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Precondition;
import io.pgstream.job.store.Store;
import io.pgstream.job.stream.Home;
import io.pgstream.job.stream.JobRun;
import io.pgstream.job.stream.RunnerLock;
import io.pgstream.udfs.format.StreamSettings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.PipelineOptionsInternal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** One job being put together. It holds the locks of the job's streams until the job has them. */
@Internal
public final class Submission implements AutoCloseable {

  /**
   * How a SQL connector learns of the config file. Flink's own channel, the table config, would
   * show the password on a web page.
   */
  private static final ThreadLocal<@Nullable Submission> CURRENT = new ThreadLocal<>();

  private final @Nullable Config config;
  private final String job;
  private final Map<Long, JobRun> runs = new TreeMap<>();
  private final Map<String, Integer> names = new HashMap<>();

  private final List<Database> locks = new ArrayList<>();

  private final List<Transformation<?>> branches = new ArrayList<>();

  private Submission(@Nullable Config config, String job) {
    this.config = config;
    this.job = job;
  }

  /**
   * @param job as in {@link JobRun#job}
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
    try (Submission passing =
        new Submission(
            null,
            fixedJobId(StreamExecutionEnvironment.getExecutionEnvironment().getConfiguration()))) {
      return work.apply(passing);
    }
  }

  /**
   * As in {@link JobRun#job}. With high availability, application mode fixes the id before it calls
   * main.
   */
  public static String fixedJobId(ReadableConfig flink) {
    return flink.getOptional(PipelineOptionsInternal.PIPELINE_FIXED_JOB_ID).orElse("");
  }

  /** Empty where another program submits. */
  public Optional<Config> config() {
    return Optional.ofNullable(config);
  }

  /** The streams that the job reads, by id. */
  public Collection<JobRun> runs() {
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

  public record Claim(JobRun run, StreamSettings settings) {}

  /** Checks that a stream can run, and takes its lock. */
  public Claim claim(Settings settings) {
    long stream = settings.get(Options.STREAM_ID);
    PostgresConfig postgres = PostgresConfig.of(settings);
    if (runs.containsKey(stream)) {
      throw new PgstreamException(
          "Two tables read stream "
              + stream
              + ", and a slot has one reader. Read one table twice, or give each its own stream.id.");
    }
    try (Database database = Database.openWithTimeout(postgres)) {
      Precondition.TO_RUN.forEach(precondition -> precondition.require(database));
      new Store(database, stream).require();
      locks.add(RunnerLock.take(postgres, stream, job));
      Database.openForReplication(postgres, Map.of()).close();
      // The row is read under the lock, so that it has the number of the last run.
      JobRun run =
          JobRun.of(
              postgres,
              new Store(database, stream).require(),
              Home.of(
                  database, config().map(file -> file.kafka().topic()).orElse(settings.topic())),
              job);
      runs.put(stream, run);
      return new Claim(
          run,
          new StreamSettings(
              settings.topic(),
              settings.get(Options.STREAM_NAME),
              database.text("select current_database()"),
              Release.version(),
              run.id().toString(),
              settings.debezium()));
    }
  }

  /**
   * Checks that the default topic can be written, and returns the config within the broker's
   * limits.
   */
  public static KafkaConfig checkKafka(KafkaConfig given) {
    try (Broker broker = Broker.connect(given)) {
      KafkaConfig kafka = broker.configWithinLimits();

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
