-- Backfills that send only some keys.

-- A repair is a backfill that sends only the given keys. Returns its id; null if the subscription is gone.
create or replace function pgstream.start_repair(subscription uuid, keys bytea, is_reread boolean default false)
returns uuid
language sql security definer set search_path = pg_catalog, pg_temp as $$
  delete from pgstream.repairs r using pgstream.backfill_jobs b where b.id = r.id and state <> 'running';
  with started as (
    insert into pgstream.backfill_jobs (stream_id, key, schema_name, table_name, subscription_id, is_repair, is_reread)
    select stream_id, key, schema_name, table_name, id, true, $3 from pgstream.subscriptions where id = subscription
    returning id)
  insert into pgstream.repairs
  select started.id, keys, $3, coalesce(pgstream.has_plain_key(s, p), false)
  from started, pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
  where s.id = subscription
  returning id;
$$;

-- Not declared stable, since grants.sql gives stable routines to readers, and only the job may see the keys.
create or replace function pgstream.repair_keys(backfill uuid)
returns table (keys bytea, is_reread boolean, has_plain_key boolean)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select keys, is_reread, has_plain_key from pgstream.repairs where id = backfill
$$;

create or replace function pgstream.backfill_totals(
  ids uuid[], out rows_read numeric, out rows_estimated numeric, out running boolean, out problem text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select sum(b.rows_read), sum(b.rows_estimated), bool_or(state = 'running'), min(error)
  from pgstream.backfill_jobs b
  where id = any (ids)
$$;
