-- Backfills that send only some keys.

-- A repair is a backfill that sends only the given keys. Returns its id; null if the subscription is gone.
create or replace function pgstream.start_repair(subscription uuid, keys bytea) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp as $$
  delete from pgstream.repairs r using pgstream.backfill_jobs b where b.id = r.id and state <> 'running';
  with started as (
    insert into pgstream.backfill_jobs (stream_id, key, schema_name, table_name, subscription_id, is_repair)
    select stream_id, key, schema_name, table_name, id, true from pgstream.subscriptions where id = subscription
    returning id)
  insert into pgstream.repairs select id, keys from started returning id;
$$;

-- Sends the rows that have these keys again, for each subscription that has deleted them in doubt. That is
-- one that a trigger captures, or else all of a table's that are read from the log.
create or replace function pgstream.reread(stream bigint, source text, captured_for text, keys bytea) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set lock_timeout = '15s' as $$
declare
  s pgstream.subscriptions;
  started uuid;
begin
  for s in
    select distinct on (key, relid) o.*
    from pgstream.subscriptions o
    join pgstream.plans p on p.subscription_id = o.id
    where o.id in (
        select subscription_id from pgstream.subscribed_names where table_name = source and stream_id = stream)
      and coalesce(key = captured_for, p.capture = 'wal')
      and p.key_columns <> '{}'
      and not pgstream.is_changelog(o)
      and pgstream.sends_all_alike(o)
    order by key, relid, operation
  loop
    delete from pgstream.backfill_jobs where subscription_id = s.id and is_reread and state <> 'running';
    started := pgstream.start_repair(s.id, keys);
    update pgstream.backfill_jobs set is_reread = true where id = started;
  end loop;
end
$$;

-- Not declared stable, since grants.sql gives stable routines to readers, and only the job may see the keys.
create or replace function pgstream.repair_keys(backfill uuid)
returns table (keys bytea, is_reread boolean, has_plain_key boolean)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select keys, is_reread, coalesce(pgstream.has_plain_key(s, p), false)
  from pgstream.repairs r
  join pgstream.backfill_jobs b using (id)
  left join pgstream.subscriptions s on s.id = b.subscription_id
  left join pgstream.plans p on p.subscription_id = s.id
  where r.id = backfill
$$;

create or replace function pgstream.backfill_totals(
  ids uuid[], out rows_read numeric, out rows_estimated numeric, out running boolean, out problem text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select sum(b.rows_read), sum(b.rows_estimated), bool_or(state = 'running'), min(error)
  from pgstream.backfill_jobs b
  where id = any (ids)
$$;
