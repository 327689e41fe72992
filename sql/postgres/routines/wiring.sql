-- Attaches the routines and says who may call them.

-- Row triggers fire in the order of their names.
create or replace trigger a_note_search_path before insert or update on pgstream.subscriptions
for each row when (not pgstream.is_own_write()) execute function pgstream.note_search_path();
create or replace trigger b_check before insert or update or delete on pgstream.subscriptions
for each row when (not pgstream.is_own_write()) execute function pgstream.check_subscription();

create or replace trigger apply_insert after insert on pgstream.subscriptions
referencing new table as new_rows execute function pgstream.apply_subscriptions();
create or replace trigger apply_update after update on pgstream.subscriptions
referencing old table as old_rows new table as new_rows when (not pgstream.is_own_write()) execute function pgstream.apply_subscriptions();
create or replace trigger apply_delete after delete on pgstream.subscriptions
referencing old table as old_rows when (not pgstream.is_own_write()) execute function pgstream.apply_subscriptions();
create or replace trigger apply_truncate after truncate on pgstream.subscriptions
execute function pgstream.apply_subscriptions();

create or replace trigger a_note_search_path before insert or update on pgstream.subscription_patterns
for each row execute function pgstream.note_search_path();
create or replace trigger b_check before insert or update or delete on pgstream.subscription_patterns
for each row execute function pgstream.check_pattern();
create or replace trigger apply after insert or update or delete on pgstream.subscription_patterns
for each row execute function pgstream.apply_pattern();
create or replace trigger apply_truncate after truncate on pgstream.subscription_patterns
execute function pgstream.apply_pattern();

create or replace trigger a_check instead of insert on pgstream.ddl_requests
for each row execute function pgstream.check_ddl_request();
create or replace trigger b_serve instead of insert on pgstream.ddl_requests
for each row execute function pgstream.serve_ddl_request();

create or replace trigger check_owner before insert or update on pgstream.backfill_jobs
for each row execute function pgstream.check_backfill();

-- Migration tools often set session_replication_role, which silences ordinary triggers.
alter table pgstream.subscriptions
  enable always trigger a_note_search_path, enable always trigger b_check,
  enable always trigger apply_insert, enable always trigger apply_update,
  enable always trigger apply_delete, enable always trigger apply_truncate;
alter table pgstream.subscription_patterns
  enable always trigger a_note_search_path, enable always trigger b_check, enable always trigger apply, enable always trigger apply_truncate;

grant insert on pgstream.ddl_requests to public;
grant select on pgstream.watched_tables, pgstream.tables_with_secret_keys, pgstream.byte_order, pgstream.delivery, pgstream.previewable to public;

-- The routines through which a session enters set what the others count on: how text is read and
-- written, that an error can be caught, and that pgstream's rows are reached by their keys, so that a
-- serializable transaction does not read those of other tables.
do $$
declare
  routine regprocedure;
begin
  for routine in
    select oid from pg_proc where pronamespace = 'pgstream'::regnamespace and proname in (
      'on_ddl', 'apply_subscriptions', 'check_subscription', 'read_subscriptions', 'serve_ddl_request', 'catch_up', 'republish',
      'chunk_source', 'cut_as_owner', 'backfill', 'evaluate_letters', 'describe_subscriptions', 'neighbours', 'check_pattern', 'apply_pattern')
  loop
    execute format($set$alter function %s
      set standard_conforming_strings = on set quote_all_identifiers = off set array_nulls = on set transform_null_equals = off
      set datestyle = 'ISO, MDY' set intervalstyle = postgres set timezone = 'UTC' set extra_float_digits = 1 set bytea_output = hex
      set exit_on_error = off set check_function_bodies = off set client_min_messages = warning set jit = off
      set enable_seqscan = off set enable_indexonlyscan = off set enable_indexscan = on set enable_bitmapscan = on
      set enable_tidscan = on set enable_nestloop = on set plan_cache_mode = force_generic_plan$set$, routine);
  end loop;
end
$$;

-- A routine that runs with its caller's rights gives nothing away, so it is public. One with pgstream's
-- is for the roles that run streams, which keep their grant as routines are added.
do $$
declare
  runners regrole[] := array(
    select grantee from pg_proc, aclexplode(proacl) where oid = 'pgstream.claim_stream'::regproc and grantee not in (0, proowner));
  -- Those who may read the streams may also ask for their status.
  readers regrole[] := 'pg_read_all_data'::regrole || array(
    select grantee::regrole from pg_class, aclexplode(relacl)
    where oid = 'pgstream.streams'::regclass and privilege_type = 'SELECT' and grantee not in (0, relowner));
  p pg_proc;
  grantee regrole;
begin
  for p in select * from pg_proc where pronamespace = 'pgstream'::regnamespace and proname !~ '^capture_[0-9]+$' loop
    execute format(case when p.prosecdef then 'revoke execute on function %s from public' else 'grant execute on function %s to public' end,
      p.oid::regprocedure);
    continue when not p.prosecdef;
    foreach grantee in array runners || case when p.provolatile = 's' then readers end loop
      execute format('grant execute on function %s to %s', p.oid::regprocedure, grantee);
    end loop;
  end loop;
end
$$;

do $$
begin
  if not exists (select from pg_event_trigger where evtname = 'pgstream_ddl') then
    create event trigger pgstream_ddl on ddl_command_end execute function pgstream.on_ddl();
    create event trigger pgstream_drop on sql_drop execute function pgstream.on_ddl();
    alter event trigger pgstream_ddl enable always;
    alter event trigger pgstream_drop enable always;
  end if;
exception when insufficient_privilege then
  null; -- The running job looks for DDL instead.
end
$$;
