package io.pgstream.job.postgres;

import io.pgstream.job.error.PgstreamException;
import java.util.Optional;

/** What Postgres must offer. Each query returns the problem and its remedy, or no row. */
public enum Precondition {
  VERSION(
      """
      select format('it is version %s, and pgstream needs 14 or later. Upgrade it.', current_setting('server_version'))
      where current_setting('server_version_num')::int < 140000
      """),
  PRIMARY("select 'it is a standby. Point postgres.url at the primary.' where pg_is_in_recovery()"),
  WAL_LEVEL(
      """
      select format('wal_level is %s. Run "alter system set wal_level = logical;" and restart it.', current_setting('wal_level'))
      where current_setting('wal_level') <> 'logical'
      """),
  REPLICATION(
      """
      select format('role %1$I may not read the log. Run as a superuser: alter role %1$I replication;', current_user)
      from pg_roles where rolname = current_user and not (rolsuper or rolreplication)
        -- Amazon RDS grants the right through a role.
        and not coalesce(pg_has_role(to_regrole('rds_replication'), 'usage'), false)
      """),
  CREATE(
      """
      select format('role %1$I may not create a schema or a publication. Run as a superuser: grant create on database %2$I to %1$I;',
                    current_user, current_database())
      where not has_database_privilege(current_database(), 'create')
      """),
  SCHEMA_ACCESS(
      """
      select format('the pgstream schema belongs to %s. Use that role as postgres.username.', nspowner::regrole)
      from pg_namespace where nspname = 'pgstream' and not pg_has_role(nspowner, 'usage')
      """),
  /**
   * Not even a superuser may install over another role, whose routines its event trigger would run.
   */
  SCHEMA_OWNER(
      """
      select format('the pgstream schema belongs to %s. Use that role as postgres.username.', nspowner::regrole)
      from pg_namespace where nspname = 'pgstream' and pg_get_userbyid(nspowner) <> current_user
      """);

  private final String query;

  Precondition(String query) {
    this.query = query;
  }

  public Optional<String> problem(Database database) {
    return database.texts(query).stream()
        .findFirst()
        .map(problem -> "Postgres at " + database.config() + ": " + problem);
  }

  public static void require(Database database, Precondition... preconditions) {
    for (Precondition precondition : preconditions) {
      Optional<String> problem = precondition.problem(database);
      if (problem.isPresent()) {
        throw new PgstreamException(problem.get());
      }
    }
  }
}
