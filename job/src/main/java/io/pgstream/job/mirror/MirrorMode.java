package io.pgstream.job.mirror;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.source.ReaderMode;
import io.pgstream.job.source.upkeep.MirrorMender;
import io.pgstream.udfs.format.StreamSettings;
import org.apache.flink.annotation.Internal;

/**
 * Reads a plain stream whose events reach Kafka as they are, so that its topics can be judged.
 *
 * @param rowsPerSecond the most that a comparison reads from a table, or sends
 */
@Internal
public record MirrorMode(KafkaConfig kafka, int rowsPerSecond) implements ReaderMode {
  @Override
  public MirrorMender mirrorMender(JobRun run, StreamSettings settings) {
    return new Mirrors(new MirrorRepair(run, settings, this));
  }
}
