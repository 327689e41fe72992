package io.pgstream.job.postgres.store;

import io.pgstream.job.postgres.Database;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** A stream's rows in {@code pgstream.events}. Times are Postgres's text. */
@Internal
public record EventStore(Database database, long stream) {
  public boolean isEmpty() {
    return !database.is("select exists (select from pgstream.events where stream_id = ?)", stream);
  }

  public void delete() {
    database.execute("delete from pgstream.events where stream_id = ?", stream);
  }

  /** The start of each hour that has an event between the two times. */
  public List<String> hours(String from, String until) {
    return database.texts(
        "select distinct date_trunc('hour', created_at) from pgstream.events where stream_id = ? and created_at >= ?::timestamptz and created_at < ?::timestamptz order by 1",
        stream,
        from,
        until);
  }

  /** Sends an hour's events again, as far as they are between the two times. Returns how many. */
  public long sendAgain(String hour, String from, String until) {
    return Long.parseLong(
        database.text(
            "select pgstream.send_again(?, greatest(h, ?::timestamptz), least(h + '1 hour', ?::timestamptz), null) from (values (?::timestamptz)) given (h)",
            stream,
            from,
            until,
            hour));
  }

  /** Sends again all that are not known to be delivered. Returns how many. */
  public long sendUndeliveredAgain() {
    return Long.parseLong(
        database.text(
            "select pgstream.send_again(id, '-infinity', 'infinity', delivered_snapshot) from pgstream.streams where id = ?",
            stream));
  }

  /** Gives rows that were restored from another server transaction ids that mean the same here. */
  public void adopt() {
    database.execute("select pgstream.adopt_events(?)", stream);
  }

  /** Removes every stream's rows that are delivered and past their retention. */
  public void clean() {
    database.execute("select pgstream.clean_events()");
  }
}
