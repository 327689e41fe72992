package io.pgstream.job.postgres;

import io.pgstream.job.config.PostgresConfig;
import java.io.Serializable;
import java.util.UUID;

/**
 * One submission of a stream's job, as its operators know it.
 *
 * @param streamIdentity tells the stream from one with the same id in another database
 * @param id tells this run's checkpoint numbers from another's
 */
public record Run(
    PostgresConfig postgres,
    long streamId,
    UUID streamIdentity,
    String transactionalIdRoot,
    int generation,
    UUID id)
    implements Serializable {
  public static Run of(PostgresConfig postgres, StreamRow stream) {
    return new Run(
        postgres,
        stream.id(),
        stream.identity(),
        stream.transactionalIdRoot(),
        stream.generation(),
        UUID.randomUUID());
  }
}
