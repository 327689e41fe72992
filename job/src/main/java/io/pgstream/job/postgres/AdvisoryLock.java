package io.pgstream.job.postgres;

import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.annotation.Internal;

/**
 * A lock that only pgstream's own sessions can hold. Any role can take any advisory lock, so no
 * fixed key would do. A session takes one whose first key is the name's and whose second is random,
 * and then looks for others with that first key. Of those it counts only a role that may read the
 * log. Two that try at once can both fail, but never both succeed.
 */
@Internal
public record AdvisoryLock(Database session, String name) {
  private static final String HOLDER_PREFIX = "pgstream ";

  /**
   * It lasts until the session ends or {@link #release} is called.
   *
   * @param holder becomes a part of the session's {@code application_name}
   */
  public boolean tryLock(String holder) {
    if (!otherHolders().isEmpty()) {
      return false;
    }
    session.execute("select set_config('application_name', ?, false)", HOLDER_PREFIX + holder);
    if (session.is(
            "select pg_try_advisory_lock(hashtext(?), ?)",
            name,
            ThreadLocalRandom.current().nextInt())
        && otherHolders().isEmpty()) {
      return true;
    }
    release();
    return false;
  }

  public void release() {
    session.execute(
        "select pg_advisory_unlock(classid::int, objid::int) from pg_locks where pid = pg_backend_pid() and locktype = 'advisory' and objsubid = 2 and classid = hashtext(?)::oid",
        name);
  }

  public boolean isHeldBy(String holder) {
    return otherHolders().equals(List.of(HOLDER_PREFIX + holder));
  }

  /** The name counts too, since a table's owner has its code run in sessions of trusted roles. */
  private List<String> otherHolders() {
    return session.texts(
        """
        select application_name from pg_locks join pg_stat_activity using (pid) join pg_roles r on r.oid = usesysid
        where locktype = 'advisory' and granted and objsubid = 2 and classid = hashtext(?)::oid and datname = current_database() and pid <> pg_backend_pid()
          and starts_with(application_name, ?)
          and (rolsuper or rolreplication or rolname = session_user or pg_has_role(r.oid, to_regrole('rds_replication'), 'usage'))
        """,
        name,
        HOLDER_PREFIX);
  }
}
