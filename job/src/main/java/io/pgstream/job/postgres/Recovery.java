package io.pgstream.job.postgres;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Repairs a stream that stopped at a gap, by starting a new generation of it. */
public record Recovery(Database database, StreamRow stream, Consumer<String> report) {

  public void run() {
    Optional<String> damage = Slot.gap(database, stream.id());
    if (damage.isEmpty()) {
      database.execute(
          "select pgstream.restart_stream(id, coalesce(delivered_lsn, start_lsn), delivered_definitions) from pgstream.streams where id = ?",
          stream.id());
      report.accept(
          "Found the slot and the publication whole. The slot holds all that is not known to be delivered, from "
              + stream.delivered()
              + " on. Nothing is lost.");
    } else {
      report.accept("Found: " + damage.get() + ".");
      rebuild();
    }
    database.execute("select pgstream.end_upgrade(?)", stream.id());
    report.accept(
        "Some events may be sent again. They have the same pgstream-id, unless they are backfilled.");
  }

  /**
   * Until the last transaction commits, the publication counts as damaged, so this can be cut off.
   */
  private void rebuild() {
    long id = stream.id();
    database.execute("update pgstream.streams set publication_version = null where id = ?", id);
    boolean drained = database.is("select pgstream.is_ready_for_upgrade(?)", id);
    database.execute("select pgstream.adopt_events(?)", id);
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
          // After prepare-upgrade, the log that was lost had nothing for a table that was not
          // written.
          String logged =
              """
              select distinct key from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
              where stream_id = ? and p.capture = 'wal' and (not ? or pgstream.was_written_in_upgrade(stream_id, relid))
              """;
          // Rows that exist are no answer to who asked for rows that went.
          List<String> keys =
              database.texts(
                  logged + " and operation not in ('DELETE', 'TRUNCATE') order by 1", id, drained);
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
          }
          if (database.texts(logged, id, drained).isEmpty()) {
            report.accept("Nothing is lost.");
          } else {
            report.accept(
                "For subscriptions that are read from the log, the deletes during the gap, and the rows' values between then and now, cannot be had back.");
          }
        });
  }
}
