package io.pgstream.job.postgres;

import io.pgstream.job.config.PostgresConfig;
import io.pgstream.job.error.PgstreamException;
import java.io.Serializable;
import java.util.UUID;

/**
 * One submission of a stream's job, as its operators know it.
 *
 * @param streamIdentity tells the stream from one with the same id in another database
 * @param id tells this run's checkpoint numbers from another's
 * @param number its place among the stream's runs. A run is replaced once a later one has begun.
 * @param job names the Flink job if its id was fixed beforehand, as in application mode; else empty
 */
public record Run(
    PostgresConfig postgres,
    long streamId,
    UUID streamIdentity,
    String transactionalIdRoot,
    Home home,
    int generation,
    UUID id,
    long number,
    String job)
    implements Serializable {
  public static Run of(PostgresConfig postgres, StreamRow stream, Home home, String job) {
    return new Run(
        postgres,
        stream.id(),
        stream.identity(),
        stream.transactionalIdRoot(),
        home,
        stream.generation(),
        UUID.randomUUID(),
        stream.runs() + 1,
        job);
  }

  /** Makes this the stream's runner, unless it has been replaced. */
  public void claim(Database database) {
    database.execute("select pgstream.claim_stream(?, ?, ?)", streamId, id, number);
    requireNotReplaced(database);
  }

  public void requireNotReplaced(Database database) {
    if (database.is(
        "select pgstream.is_replaced(?, ?, ?, ?)", streamId, streamIdentity, id, number)) {
      throw new PgstreamException(
              "This job was replaced: another has taken over stream "
                  + streamId
                  + ". It has stopped writing, and needs no repair.")
          .withoutRestart();
    }
  }
}
