package io.pgstream.job.postgres;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Repairs a stream that stopped at a gap, by starting a new generation of it. */
public record Recovery(Database database, StreamRow stream, Consumer<String> report) {

  public void run() {
    Optional<String> damage =
        Slot.damage(database, stream.id())
            .or(
                () ->
                    Slot.find(database, stream.id())
                        .filter(slot -> slot.confirmed().isAfter(stream.delivered()))
                        .map(slot -> "its slot was recreated or moved to " + slot.confirmed()));
    if (damage.isEmpty()) {
      database.execute(
          "select pgstream.restart_stream(id, coalesce(delivered_lsn, start_lsn), delivered_definitions) from pgstream.streams where id = ?",
          stream.id());
      report.accept(
          "The slot still holds all that is not known to be delivered, from "
              + stream.delivered()
              + " on. Nothing is lost.");
    } else {
      report.accept("Found: " + damage.get() + ".");
      rebuild();
    }
    report.accept(
        "An event that is sent twice has the same pgstream-id. The stream can run again.");
  }

  /**
   * Until the last transaction commits, the publication counts as damaged, so this can be cut off.
   */
  private void rebuild() {
    long id = stream.id();
    database.execute("update pgstream.streams set publication_version = null where id = ?", id);
    Lsn start =
        new Installer(database, id)
            .createPublicationAndSlot(() -> database.execute("select pgstream.republish(?)", id));
    database.transaction(
        () -> {
          String copies =
              database.text(
                  "select pgstream.send_again(id, '-infinity', 'infinity', delivered_snapshot) from pgstream.streams where id = ?",
                  id);
          database.execute(
              "select pgstream.restart_stream(?, ?::pg_lsn, (select coalesce(jsonb_object_agg(relid, definition::text), '{}') from pgstream.definitions where stream_id = ?))",
              id,
              start.toString(),
              id);
          database.execute("select pgstream.note_publication(?)", id);
          List<String> keys =
              database.texts(
                  "select distinct key from pgstream.subscription_status where stream_id = ? and capture = 'wal' and operation <> 'TRUNCATE' order by 1",
                  id);
          keys.forEach(key -> database.execute("select pgstream.backfill(?, ?)", key, id));
          report.accept(
              "Made a new slot. Stored events to be sent again: "
                  + copies
                  + ". They can come after events that were written just now.");
          if (!keys.isEmpty()) {
            report.accept(
                "These subscriptions are read from the log, and are backfilled: "
                    + String.join(", ", keys)
                    + ".");
            report.accept(
                "Their deletes during the gap, and the rows' values between then and now, cannot be had back.");
          }
        });
  }
}
