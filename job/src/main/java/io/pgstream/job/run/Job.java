package io.pgstream.job.run;

import io.pgstream.job.Pipeline;
import io.pgstream.job.config.Config;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.submit.Submission;
import java.util.Map;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** What {@code run} runs: a stream, or a SQL script. */
public interface Job {
  /** Names the folder of its checkpoints, with the config file's stream id. */
  String kind();

  /** Flink's settings that it brings, which override the config file's. */
  default Map<String, String> settings() {
    return Map.of();
  }

  void addTo(StreamExecutionEnvironment env, Submission submission);

  static Job stream(Config config) {
    return new Job() {
      @Override
      public String kind() {
        return "stream";
      }

      /**
       * Its records are batches already, so they leave at once, and no thread wakes to flush them.
       */
      @Override
      public Map<String, String> settings() {
        String key = "execution.buffer-timeout.interval";
        return Map.of(key, config.flink().getOrDefault(key, "0ms"));
      }

      @Override
      public void addTo(StreamExecutionEnvironment env, Submission submission) {
        Run run = submission.claim(config.postgres(), config.streamId());
        Pipeline.build(
            env,
            Submission.reach(config.kafka(), env.getConfiguration()),
            run,
            submission.settings(run, config.kafka().topic()));
      }
    };
  }
}
