package io.pgstream.job.sink;

import io.pgstream.job.postgres.Run;
import java.io.Serializable;

/**
 * What a sink's transactional ids start with.
 *
 * @param family tells the sink from every other
 * @param generation rises at each recovery
 */
public record TransactionalIds(String family, int generation) implements Serializable {
  public static TransactionalIds of(Run run) {
    return new TransactionalIds(run.transactionalIdRoot(), run.generation());
  }

  public String prefix() {
    return family + "-g" + generation;
  }

  /** Recovery has made up for whatever became of such a transaction. */
  boolean isFromBeforeRecovery(String id) {
    return id.startsWith(family + "-g") && !id.startsWith(prefix() + "-");
  }
}
