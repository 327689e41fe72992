package io.pgstream.job.postgres.store;

import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.store.StoredFormats.PlanVersion;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code pgstream.streams}.
 *
 * @param script the {@code stream.id} of the SQL script or catalog that last ran it
 */
@Internal
public record StreamRow(
    long id,
    UUID identity,
    int generation,
    int timeline,
    Lsn start,
    Map<Integer, String> startDefinitions,
    Lsn delivered,
    boolean isJustRecovered,
    long runs,
    @Nullable Long script,
    PlanVersion planVersion) {

  /** Whether a job has ever read it. */
  public boolean hasRun() {
    return runs > 0 || generation > 1 || delivered.isAfter(start);
  }

  /**
   * What the transactional ids of all of the stream's generations start with, and no other's do.
   */
  public String transactionalIdRoot() {
    return transactionalIdRoot(id, identity);
  }

  public static String transactionalIdRoot(long id, UUID identity) {
    return "pgstream-" + id + "-" + identity.toString().replace("-", "");
  }

  /** The name of both its publication and its slot. */
  public static String nameOf(long id) {
    return "pgstream_" + id;
  }
}
