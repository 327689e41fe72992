-- Brings plans, publications and definitions in line with the subscriptions and the catalog, in
-- the transaction that changed either.

-- True while a refresh runs, so that its own DDL and row updates do not start another.
create or replace function pgstream.refreshing() returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select coalesce(current_setting('pgstream.refreshing', true) = 'on', false)
$$;

create or replace function pgstream.forget_table(target oid) returns void
language sql set search_path = pg_catalog, pg_temp as $$
  update pgstream.plans
  set capture = 'none', reason = 'its table was dropped', expressions = '[]',
      problem = 'it sends no events until it is written again'
  where subscription_id in (select id from pgstream.subscriptions where relid = target);
  update pgstream.subscriptions set relid = null where relid = target;
  delete from pgstream.definitions where relid = target;
  delete from pgstream.tables where relid = target;
$$;

create or replace function pgstream.refresh_table(target oid, written uuid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  c pg_class;
  current_schema_name text;
  altered boolean;
  s pgstream.subscriptions;
begin
  select * into c from pg_class where oid = target;
  if c.oid is null then
    perform pgstream.forget_table(target);
    return;
  elsif not pg_has_role(c.relowner, 'usage') then
    raise exception 'pgstream''s role cannot publish %, which belongs to %. Run: grant % to %;',
      pgstream.qualified_name(target), c.relowner::regrole, c.relowner::regrole, quote_ident(current_user)
      using errcode = 'insufficient_privilege';
  end if;
  -- Waits for open writers, or half of a transaction would be delivered. If the identity is about
  -- to change, its stronger lock is taken at once: an upgrade could deadlock with a reader.
  perform pgstream.lock_table(target,
    case when c.relreplident <> 'f' and not exists (select from pgstream.tables where relid = target)
      then 'access exclusive' else 'share row exclusive' end);

  current_schema_name := (select nspname from pg_namespace where oid = c.relnamespace);
  update pgstream.subscriptions set schema_name = current_schema_name, table_name = c.relname
  where relid = target and (schema_name, table_name) <> (current_schema_name, c.relname::text);

  altered := pgstream.digest(target) is distinct from (select digest from pgstream.tables where relid = target);
  for s in select * from pgstream.subscriptions where relid = target and (altered or id = any (written)) loop
    delete from pgstream.plans where subscription_id = s.id;
    insert into pgstream.plans select * from pgstream.plan(s, s.id = any (written));
  end loop;
  perform pgstream.publish(target);
end
$$;

create or replace function pgstream.refresh(targets oid[], written uuid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  -- Parents first, since a partition's plan depends on its parent's; else in one fixed order.
  ordered oid[] := array(
    select t from unnest(targets) t where t is not null group by t
    order by (select count(*) from pgstream.lineage(t)), t);
  target oid;
begin
  if cardinality(ordered) = 0 then
    return;
  end if;
  perform set_config('pgstream.refreshing', 'on', true);
  foreach target in array ordered loop
    perform pgstream.refresh_table(target, written);
  end loop;
  perform pgstream.restore_identities();
  delete from pgstream.tables where relid = any (ordered);
  insert into pgstream.tables
  select t, pgstream.digest(t) from unnest(ordered) t where exists (select from pgstream.subscriptions where relid = t);
  perform set_config('pgstream.refreshing', 'off', true);
end
$$;

-- Follows DDL on these tables, or on any if given null. It locks only those that have changed.
create or replace function pgstream.follow_ddl(targets oid[]) returns void
language sql set search_path = pg_catalog, pg_temp as $$
  select pgstream.refresh(array(
    select relid::oid from pgstream.tables
    where case when targets is null or relid = any (targets) then digest is distinct from pgstream.digest(relid) end
  ), '{}')
$$;

create or replace function pgstream.apply_subscriptions() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  targets oid[] := '{}';
  written uuid[] := '{}';
begin
  if pgstream.refreshing() then
    return null;
  end if;
  if tg_op = 'TRUNCATE' then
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
  end if;
  perform pgstream.refresh(targets, written);
  return null;
end
$$;

create or replace function pgstream.on_ddl() returns event_trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  relations oid[];
  far_reaching boolean;
begin
  if pgstream.refreshing() or to_regclass('pgstream.tables') is null then
    return;
  end if;
  if tg_event = 'sql_drop' then
    select array_agg(objid) filter (where classid = 'pg_class'::regclass),
           bool_or(object_type like 'publication%' or object_type in ('cast', 'composite type column'))
    into relations, far_reaching
    from pg_event_trigger_dropped_objects() where not is_temporary;
  else
    select array_agg(objid) filter (where classid = 'pg_class'::regclass),
           bool_or(object_type like 'publication%' or command_tag in (
             'ALTER TYPE', 'ALTER DOMAIN', 'ALTER SCHEMA', 'CREATE CAST', 'ALTER EXTENSION'))
    into relations, far_reaching
    from pg_event_trigger_ddl_commands() where schema_name is distinct from 'pg_temp';
  end if;
  if far_reaching or exists (
      -- A table whose row type is a column's type somewhere.
      select from pg_class c join pg_type t on t.oid = c.reltype
      join pg_depend d on d.refclassid = 'pg_type'::regclass and d.refobjid in (t.oid, t.typarray) and d.deptype = 'n'
      where c.oid = any (relations)) then
    perform pgstream.follow_ddl(null);
  elsif relations is not null then
    perform pgstream.follow_ddl(array(
      with recursive below (relid) as (
        select unnest(relations) union select inhrelid from pg_inherits join below on inhparent = relid)
      select relid from below union select pgstream.lineage(r) from unnest(relations) r));
  end if;
end
$$;
