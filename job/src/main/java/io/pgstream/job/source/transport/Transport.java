package io.pgstream.job.source.transport;

import io.pgstream.job.postgres.pgoutput.Message;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A way for pgoutput's messages to come. Nothing after the feed can tell which it was. */
sealed interface Transport permits SlotStream, CatchUp {
  /** Null if there is none for now. It waits for well under a second. */
  @Nullable Message next() throws SQLException, InterruptedException;

  /** The size of all messages so far. */
  long bytes();
}
