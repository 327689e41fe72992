package io.pgstream.job;

import org.apache.flink.annotation.Internal;

/** Is told how far a long step has got. */
@Internal
public interface ProgressListener {
  /**
   * @param total an estimate
   */
  void show(String unit, long done, long total);
}
