package io.pgstream.job.source;

import io.pgstream.job.pgoutput.PgoutputAbridger;
import io.pgstream.job.postgres.AbridgedInput;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.ServerText;
import io.pgstream.job.store.StreamRow;
import io.pgstream.job.stream.JobRun;
import io.pgstream.udfs.value.RowLimit;
import java.util.Map;

/** What Postgres is asked to decode, which must be the same for each transport. */
record Decoding(JobRun run, String publications, ServerText text) {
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
