-- Applies subscriptions that have just been written. It plans every table first, with only DDL locked
-- out. Then it locks out the writers of all at once, for just the steps that alter a table.

create or replace function pgstream.lock_for_planning(targets oid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  perform pgstream.lock_tables('{}', '{}', against_ddl => array(select oid from pg_class where oid = any (targets) and pg_has_role(relowner, 'usage')));
end
$$;

-- The definition passes through the log, where the job must be able to hold it.
create or replace function pgstream.plan_written(target oid, written uuid[], model uuid default null) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  too_large text;
begin
  perform pgstream.plan_table(target, written, 'written', model);
  too_large := (
    select key from pgstream.subscriptions s where relid = target and id = any (written)
      and (select octet_length(definition::text) from pgstream.definitions d where d.stream_id = s.stream_id and d.relid = target) > 8000000 limit 1);
  if too_large is not null then
    perform pgstream.refuse(too_large, format('the subscriptions of %s would take over 8 MB in this stream. Remove some, or use another stream.', pgstream.qualified_name(target)));
  end if;
  perform pgstream.warn_of_problems_nearby(target);
end
$$;

-- Waits for the open writers of tables that are planned, or half of a transaction would be delivered.
-- Returns what is left to do to each, parents first. All of that is worked out before the lock.
create or replace function pgstream.lock_for_altering(targets oid[]) returns jsonb[]
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  steps jsonb[] := '{}';
  against_all oid[] := '{}';
  owned oid[] := pgstream.in_order(array(select oid from pg_class where oid = any (targets) and pg_has_role(relowner, 'usage')));
  target oid;
  is_full boolean;
  sets_identity boolean;
  restores_identity boolean;
begin
  foreach target in array owned loop
    perform pgstream.remember_secrets(target);
    perform pgstream.wake_decoder(target) where exists (select from pgstream.log_readers(target));
    is_full := pgstream.gets_full_identity(target);
    sets_identity := is_full and exists (select from pgstream.members(target) where relkind in ('r', 'p') and relreplident <> 'f');
    restores_identity := not is_full and exists (select from pgstream.identities where root = target);
    -- The stronger lock comes at once, so that writers do not queue for it.
    against_all := against_all || case when sets_identity or restores_identity then array[target] end;
    steps := steps || jsonb_build_object('table', target, 'sets_identity', sets_identity, 'restores_identity', restores_identity,
      'has_triggers', pgstream.capture_of(target) is not null or exists (select from pg_trigger where tgrelid = target and starts_with(tgname, '!pgstream_')));
  end loop;
  delete from pgstream.unfollowed where relid = any (targets);
  perform pgstream.lock_tables(owned, against_all);
  return steps;
end
$$;

create or replace function pgstream.alter_table(step jsonb) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  target oid := step ->> 'table';
begin
  if step -> 'sets_identity' = 'true' then
    perform pgstream.set_full_identity(target, true);
  end if;
  if step -> 'has_triggers' = 'true' then
    perform pgstream.attach_triggers(target);
  end if;
  if step -> 'restores_identity' = 'true' then
    perform pgstream.restore_identities(target, true);
  end if;
end
$$;

-- An error refuses the subscriptions.
create or replace function pgstream.refresh(targets oid[], written uuid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  was boolean := pgstream.set_refreshing(true);
  target oid;
  step jsonb;
begin
  perform pgstream.lock_for_planning(targets);
  foreach target in array pgstream.in_order(targets) loop
    perform pgstream.plan_written(target, written);
  end loop;
  foreach step in array pgstream.lock_for_altering(targets) loop
    perform pgstream.alter_table(step);
  end loop;
  perform pgstream.set_refreshing(was);
end
$$;

create or replace function pgstream.apply_subscriptions() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  targets oid[] := '{}';
  written uuid[] := '{}';
begin
  if tg_relid <> 'pgstream.subscriptions'::regclass then
    return null;
  elsif tg_op = 'TRUNCATE' then
    targets := array(select relid::oid from pgstream.tables);
    delete from pgstream.plans;
  elsif tg_op <> 'INSERT' then
    targets := array(select relid::oid from old_rows);
    delete from pgstream.plans p
    where subscription_id in (select id from old_rows)
      and not exists (select from pgstream.subscriptions where id = p.subscription_id);
  end if;
  if tg_op in ('INSERT', 'UPDATE') then
    targets := targets || array(select relid::oid from new_rows);
    written := array(select id from new_rows);
    -- Anyone may edit one whose table and owner are both gone, so it must not resume for a new role of that name.
    update pgstream.plans set owner = null where subscription_id in (select id from new_rows where relid is null) and to_regrole(quote_ident(owner)) is null;
  end if;
  perform pgstream.refresh(targets, written);
  return null;
end
$$;
