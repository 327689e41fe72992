package io.pgstream.job.source.transport;

import io.pgstream.job.postgres.AbridgedInput;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.ServerText;
import io.pgstream.job.postgres.pgoutput.PgoutputAbridger;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.store.StreamRow;
import io.pgstream.udfs.value.RowLimit;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/** What Postgres is asked to decode, which must be the same for each transport. */
@Internal
public record DecodingOptions(JobRun run, String publications, ServerText text) {
  String slot() {
    return StreamRow.nameOf(run.streamId());
  }

  Map<String, String> options() {
    return Map.of("proto_version", "1", "publication_names", publications, "messages", "true");
  }

  /**
   * Readies a replication connection, and returns the id of its process on the server.
   *
   * @param keepAlive for the slot's stream, which Postgres would end during a very long message
   */
  int prepare(Database session, AbridgedInput.KeepAlive keepAlive) {
    AbridgedInput.install(session, new PgoutputAbridger(RowLimit.BYTES), keepAlive);
    if (!text.isUtf8()) {
      // This name means that the server sends its bytes as they are.
      session.script("set client_encoding = 'SQL_ASCII'");
    }
    return Integer.parseInt(session.text("select pg_backend_pid()"));
  }
}
