package io.pgstream.job.source.upkeep;

import org.apache.flink.annotation.Internal;

/** When Postgres may forget what a checkpoint covers. */
@Internal
public enum Acknowledgement {
  /** When pgstream's own sink has recorded that all of it has committed. */
  AFTER_THE_SINK,

  /**
   * When two later checkpoints have completed. Any sink has by then been told to commit, and a
   * failure to do so has stopped the job.
   */
  AFTER_LATER_CHECKPOINTS
}
