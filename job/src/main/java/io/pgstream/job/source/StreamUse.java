package io.pgstream.job.source;

import org.apache.flink.annotation.Internal;

/** How a job uses the stream that it reads. */
@Internal
public enum StreamUse {
  /** A job that can resume. */
  DURABLE,
  /** A query that reads what an installed stream has not delivered, and acknowledges none of it. */
  PEEK,
  /** A query with a stream of its own, which ends with it. */
  TEMPORARY,
  /** The same, and it ends once it has the existing rows. */
  SNAPSHOT;

  public boolean isTemporary() {
    return this == TEMPORARY || this == SNAPSHOT;
  }
}
