package io.pgstream.job.postgres;

import io.pgstream.job.error.PgstreamException;
import java.util.Optional;
import java.util.UUID;

/** A row of {@code pgstream.streams}. */
public record StreamRow(long id, UUID identity, int generation, Lsn start, Lsn delivered) {

  public static Optional<StreamRow> find(Database database, long id) {
    return database
        .list(
            row ->
                new StreamRow(
                    id,
                    UUID.fromString(row.getString(1)),
                    row.getInt(2),
                    Lsn.parse(row.getString(3)),
                    Lsn.parse(row.getString(4))),
            "select identity, generation, start_lsn, coalesce(delivered_lsn, start_lsn) from pgstream.streams where id = ?",
            id)
        .stream()
        .findFirst();
  }

  public static StreamRow require(Database database, long id) {
    Schema.requireCurrent(database);
    return find(database, id)
        .orElseThrow(
            () ->
                new PgstreamException(
                    "Stream "
                        + id
                        + " is not installed in "
                        + database.config()
                        + ". Run \"pgstream install\" first."));
  }

  /** The name of both its publication and its slot. */
  public static String nameOf(long id) {
    return "pgstream_" + id;
  }
}
