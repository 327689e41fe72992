package io.pgstream.job.postgres;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.udfs.json.Json;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/** A row of {@code pgstream.streams}. */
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

  public static Optional<StreamRow> find(Database database, long id) {
    return database
        .list(
            row ->
                new StreamRow(
                    id,
                    UUID.fromString(row.getString(1)),
                    row.getInt(2),
                    row.getInt(6),
                    Lsn.parse(row.getString(3)),
                    definitions(row.getString(5)),
                    Lsn.parse(row.getString(4)),
                    row.getBoolean(7),
                    row.getLong(8)),
            "select identity, generation, start_lsn, coalesce(delivered_lsn, start_lsn), pgstream.readable(start_definitions::text), timeline, generation > 1 and delivered_lsn is null, runs from pgstream.stream(?)",
            id)
        .stream()
        .findFirst();
  }

  private static Map<Integer, String> definitions(String json) {
    return Json.parse(json).fields().entrySet().stream()
        .collect(
            Collectors.toMap(
                entry -> Integer.parseUnsignedInt(entry.getKey()),
                entry -> entry.getValue().text()));
  }

  /**
   * What the transactional ids of all of the stream's generations start with, and no other's do.
   */
  public String transactionalIdRoot() {
    return "pgstream-" + id + "-" + identity.toString().replace("-", "");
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
