package io.pgstream.job.run;

import io.pgstream.job.Pipeline;
import io.pgstream.job.config.Config;
import io.pgstream.job.config.FlinkSettings;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.RunnerLock;
import java.net.BindException;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A stream running in a Flink inside this process, resumed from its latest checkpoint. */
public final class EmbeddedRun implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedRun.class);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(20);

  private static final Map<String, String> DEFAULTS =
      Map.of(
          "parallelism.default", "1",
          "rest.address", "127.0.0.1",
          "rest.bind-address", "127.0.0.1",
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "taskmanager.host", "127.0.0.1",
          // The web UI has no login, so it must not take jars.
          "web.submit.enable", "false",
          "metrics.fetcher.update-interval", "2s",
          // Flink deletes the checkpoint that it resumed from once it has a newer one.
          "execution.state-recovery.claim-mode", "CLAIM",
          "execution.checkpointing.create-subdir", "false");

  private final RunnerLock lock;
  private final MiniCluster flink;
  private final CheckpointFolder checkpoints;
  private final JobID job;
  private final CompletableFuture<JobResult> result;
  private boolean closed;

  private EmbeddedRun(RunnerLock lock, MiniCluster flink, CheckpointFolder checkpoints, JobID job) {
    this.lock = lock;
    this.flink = flink;
    this.checkpoints = checkpoints;
    this.job = job;
    result = flink.requestJobResult(job);
  }

  public static EmbeddedRun start(Config given) throws Exception {
    Preflight checked = Preflight.of(given);
    Config config = checked.config();
    RunnerLock lock = RunnerLock.take(config.postgres(), config.streamId());
    MiniCluster flink = null;
    try {
      CheckpointFolder checkpoints = CheckpointFolder.of(config, checked.run().streamIdentity());
      Configuration settings = settings(config, checkpoints);
      StreamExecutionEnvironment env = new StreamExecutionEnvironment(settings);
      Pipeline.build(env, config, checked.run());
      JobGraph graph = env.getStreamGraph().getJobGraph();
      flink = startFlink(settings, graph.getMaximumParallelism());
      flink.submitJob(graph).get();
      return new EmbeddedRun(lock, flink, checkpoints, graph.getJobID());
    } catch (Exception e) {
      IOUtils.closeAllQuietly(flink, lock);
      throw e;
    }
  }

  private static Configuration settings(Config config, CheckpointFolder checkpoints) {
    Configuration settings = FlinkSettings.of(config, DEFAULTS);
    settings.set(CheckpointingOptions.CHECKPOINTS_DIRECTORY, checkpoints.path().toString());
    // A savepoint that the config names is a place to begin, not one to go back to at each start.
    checkpoints
        .latest()
        .ifPresent(latest -> settings.set(StateRecoveryOptions.SAVEPOINT_PATH, latest));
    if (!settings.contains(RestOptions.BIND_PORT)) {
      settings.set(
          RestOptions.BIND_PORT,
          settings.getOptional(RestOptions.PORT).map(String::valueOf).orElse("8081-8181"));
    }
    return settings;
  }

  private static MiniCluster startFlink(Configuration settings, int slots) throws Exception {
    MiniCluster flink =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setNumSlotsPerTaskManager(slots)
                .setRpcServiceSharing(RpcServiceSharing.SHARED)
                .setCommonBindAddress("127.0.0.1")
                .build());
    try {
      flink.start();
      return flink;
    } catch (Exception e) {
      if (ExceptionUtils.findThrowable(e, BindException.class).isPresent()) {
        throw new PgstreamException(
            "The web UI's port "
                + settings.get(RestOptions.BIND_PORT)
                + " is in use. Set flink.rest.port to another.",
            e);
      }
      throw e;
    }
  }

  public URI webUi() {
    return flink.getRestAddress().join();
  }

  public JobID jobId() {
    return job;
  }

  /** Completes when the job has ended: normally if it was stopped, else with its failure. */
  public CompletableFuture<Void> ended() {
    return result.thenAccept(
        outcome ->
            outcome
                .getSerializedThrowable()
                .ifPresent(
                    failure -> {
                      throw new PgstreamException(PgstreamException.describe(failure), failure);
                    }));
  }

  /**
   * Stops with a savepoint, which commits all that was read: an open Kafka transaction would hold
   * up consumers, and expire if the stream stayed down.
   */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try {
      if (!result.isDone()) {
        flink
            .stopWithSavepoint(
                job, checkpoints.path().toString(), false, SavepointFormatType.NATIVE)
            .get(STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      }
    } catch (ExecutionException | java.util.concurrent.TimeoutException e) {
      LOG.warn("Stopped without a savepoint. The next run resumes from the last checkpoint.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      IOUtils.closeAllQuietly(flink, lock);
    }
  }
}
