package io.pgstream.job.store;

import io.pgstream.job.postgres.Lsn;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.annotation.Internal;

/** A row of {@code pgstream.streams}. */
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
    long runs) {

  /**
   * What the transactional ids of all of the stream's generations start with, and no other's do.
   */
  public String transactionalIdRoot() {
    return "pgstream-" + id + "-" + identity.toString().replace("-", "");
  }

  /** The name of both its publication and its slot. */
  public static String nameOf(long id) {
    return "pgstream_" + id;
  }
}
