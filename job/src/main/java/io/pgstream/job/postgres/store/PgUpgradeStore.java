package io.pgstream.job.postgres.store;

import io.pgstream.job.postgres.Database;
import org.apache.flink.annotation.Internal;

/** Takes a stream across {@code pg_upgrade}, which drops its slot. See {@code upgrade.sql}. */
@Internal
public record PgUpgradeStore(Database database, long stream) {
  public void prepare() {
    database.execute("select pgstream.prepare_upgrade(?)", stream);
  }

  public boolean isReady() {
    return database.is("select pgstream.is_ready_for_upgrade(?)", stream);
  }

  public void end() {
    database.execute("select pgstream.end_upgrade(?)", stream);
  }
}
