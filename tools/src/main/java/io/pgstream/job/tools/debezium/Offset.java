package io.pgstream.job.tools.debezium;

import io.pgstream.job.postgres.Lsn;
import io.pgstream.udfs.json.Json;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The offset of a connector's last record that Kafka has, as Debezium writes it. JSON null if there
 * is none.
 */
record Offset(Json fields) {
  private long number(String name) {
    return fields.get(name).isNull() ? 0 : Long.parseLong(fields.get(name).text());
  }

  /** Every transaction that committed before this has been sent. */
  Lsn sentBefore() {
    return new Lsn(number("lsn_commit"));
  }

  /** The transaction of its last record, and that record's own place in the log. */
  long xid() {
    return isOfASnapshot() ? 0 : number("txId") & 0xffffffffL;
  }

  Lsn lsn() {
    return new Lsn(number("lsn"));
  }

  /** Such as INSERT or BEGIN; empty from a Debezium that does not say. */
  String kind() {
    return fields.get("messageType").isNull() ? "" : fields.get("messageType").text();
  }

  boolean isOfAChange() {
    return Set.of("INSERT", "UPDATE", "DELETE").contains(kind());
  }

  /**
   * How many of the changes that share its LSN are known to be sent. The rows of a COPY share one,
   * and only a recent Debezium counts them.
   */
  long sentAtLsn() {
    return isOfAChange() ? Math.max(1, number("lsn_events_processed")) : 0;
  }

  boolean countsAtLsn() {
    return number("lsn_events_processed") > 0;
  }

  private boolean isOfASnapshot() {
    return !fields.get("snapshot").isNull()
        && !fields.get("snapshot").text().equals("false")
        && fields.get("lsn_proc").isNull();
  }

  boolean isInsideASnapshot() {
    return isOfASnapshot()
            && Stream.of("snapshot_completed", "last_snapshot_record")
                .noneMatch(name -> fields.get(name).text().equals("true"))
        || fields.fields().keySet().stream()
            .anyMatch(name -> name.startsWith("incremental_snapshot_"));
  }
}
