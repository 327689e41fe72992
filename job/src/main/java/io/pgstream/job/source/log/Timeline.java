package io.pgstream.job.source.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * The branch of the log that a server writes. Each promotion starts a new one, and what the former
 * primary wrote past that point is no part of it, although the same LSNs are used again.
 */
@Internal
public record Timeline(int id, Lsn end, Map<Integer, Lsn> forks) {
  /** Only a replication connection can ask this without a superuser's rights. */
  public static Timeline of(Database replication) {
    Timeline current =
        replication
            .list(
                row ->
                    new Timeline(
                        Integer.parseInt(row.getString(2)), Lsn.parse(row.getString(3)), Map.of()),
                "IDENTIFY_SYSTEM")
            .get(0);
    if (current.id == 1) {
      return current;
    }
    Map<Integer, Lsn> forks =
        replication
            .list(row -> new String(row.getBytes(2), UTF_8), "TIMELINE_HISTORY " + current.id)
            .get(0)
            .lines()
            .filter(line -> line.matches("\\d+\t.*"))
            .map(line -> line.split("\t", -1))
            .collect(
                Collectors.toMap(
                    fields -> Integer.valueOf(fields[0]), fields -> Lsn.parse(fields[1])));
    return new Timeline(current.id, current.end, forks);
  }

  /** Whether this server has all that was read, up to that position, on that timeline. */
  boolean contains(int timeline, Position position) {
    Lsn last = timeline == id ? end : forks.get(timeline);
    return last != null
        && (position.ordinal() > 0 ? last.isAfter(position.lsn()) : !position.lsn().isAfter(last));
  }
}
