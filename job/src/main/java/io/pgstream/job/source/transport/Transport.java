package io.pgstream.job.source.transport;

import io.pgstream.job.postgres.pgoutput.Message;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Delivers pgoutput's messages. Code after {@link LogFeed} cannot tell which transport was used.
 */
sealed interface Transport permits SlotStream, CatchUp {
  /** Null if there is none for now. It waits for well under a second. */
  @Nullable Message next() throws SQLException, InterruptedException;

  /** The size of all messages so far. */
  long bytes();
}
