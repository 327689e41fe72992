-- Attaches the routines and says who may call them.

-- Row triggers fire in the order of their names.
create or replace trigger a_note_search_path before insert or update on pgstream.subscriptions
for each row execute function pgstream.note_search_path();
create or replace trigger b_check before insert or update or delete on pgstream.subscriptions
for each row execute function pgstream.check_subscription();

create or replace trigger apply_insert after insert on pgstream.subscriptions
referencing new table as new_rows execute function pgstream.apply_subscriptions();
create or replace trigger apply_update after update on pgstream.subscriptions
referencing old table as old_rows new table as new_rows execute function pgstream.apply_subscriptions();
create or replace trigger apply_delete after delete on pgstream.subscriptions
referencing old table as old_rows execute function pgstream.apply_subscriptions();
create or replace trigger apply_truncate after truncate on pgstream.subscriptions
execute function pgstream.apply_subscriptions();

create or replace trigger check_owner before insert or update on pgstream.backfill_jobs
for each row execute function pgstream.check_backfill();

-- Migration tools often set session_replication_role, which silences ordinary triggers.
alter table pgstream.subscriptions
  enable always trigger a_note_search_path, enable always trigger b_check,
  enable always trigger apply_insert, enable always trigger apply_update,
  enable always trigger apply_delete, enable always trigger apply_truncate;

-- Every other routine runs with its caller's rights, and so gives nothing away.
revoke execute on function pgstream.apply_subscriptions, pgstream.on_ddl, pgstream.store_events, pgstream.follow_ddl from public;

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
