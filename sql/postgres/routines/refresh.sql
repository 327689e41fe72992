-- Brings plans, publications and definitions in line with the subscriptions and the catalog, in
-- the transaction that changed either.

-- True while a refresh runs, so that its own DDL and row updates do not start another.
create or replace function pgstream.refreshing() returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select exists (select from pgstream.refreshes where xid = pg_current_xact_id_if_assigned())
$$;

create or replace function pgstream.forget_table(target oid) returns void
language sql set search_path = pg_catalog, pg_temp as $$
  update pgstream.plans
  set capture = 'none', reason = 'its table was dropped', expressions = '[]',
      problem = 'it sends no events until it is written again'
  where subscription_id in (select id from pgstream.subscriptions where relid = target);
  update pgstream.subscriptions set relid = null where relid = target;
  delete from pgstream.definitions where relid = target;
  delete from pgstream.published where relid = target;
  delete from pgstream.tables where relid = target;
$$;

create or replace function pgstream.follow_rename(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  new_schema text := (select nspname from pg_namespace n join pg_class c on c.relnamespace = n.oid where c.oid = target);
  new_table text := (select relname from pg_class where oid = target);
begin
  -- A dropped table's subscription gives way to its twin on the table that takes the name.
  with superseded as (
    delete from pgstream.subscriptions gone using pgstream.subscriptions s
    where s.relid = target and pgstream.qualified_name(gone.relid) is null
      and (gone.stream_id, gone.key, gone.schema_name, gone.table_name, gone.operation) = (s.stream_id, s.key, new_schema, new_table, s.operation)
    returning gone.id)
  delete from pgstream.plans where subscription_id in (select id from superseded);
  update pgstream.subscriptions set schema_name = new_schema, table_name = new_table
  where relid = target and (schema_name, table_name) <> (new_schema, new_table);
end
$$;

-- "written" lists the subscriptions that a user has just written; it is null when following DDL.
create or replace function pgstream.refresh_table(target oid, written uuid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  owner regrole := (select relowner from pg_class where oid = target);
  altered boolean;
  switched boolean := false;
  former pgstream.plans;
  s pgstream.subscriptions;
  made pgstream.plans;
begin
  if owner is null then
    perform pgstream.forget_table(target);
    return;
  elsif not pg_has_role(owner, 'usage') then
    made.problem := format('pgstream''s role may not alter %s, which belongs to %s. Run: grant %2$s to %3$I;',
      pgstream.qualified_name(target), owner, current_user);
    if written is not null then
      raise exception using message = made.problem, errcode = 'insufficient_privilege';
    end if;
    update pgstream.plans set problem = made.problem where subscription_id in (select id from pgstream.subscriptions where relid = target);
    return;
  end if;

  perform from pgstream.tables where relid = target for update;
  perform pgstream.follow_rename(target);
  altered := pgstream.digest(target) is distinct from (select digest from pgstream.tables where relid = target);
  for s in
    select * from pgstream.subscriptions
    where relid = target and (altered or id = any (written) or (select broken from pgstream.plans where subscription_id = id))
  loop
    made := pgstream.plan(s, coalesce(s.id = any (written), false));
    delete from pgstream.plans where subscription_id = s.id returning * into former;
    insert into pgstream.plans select (made).*;
    switched := switched or former.capture is distinct from made.capture;
    if made.problem <> coalesce(former.problem, '') then
      raise warning 'Subscription "%": %', s.key, made.problem;
    end if;
  end loop;
  if switched and written is null then
    perform pgstream.lock_tables(array[target], '{}');
  end if;
  perform pgstream.publish(target);
  perform pgstream.set_triggers(target);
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
  insert into pgstream.refreshes default values;
  if written is not null then
    -- Waits for open writers, or half of a transaction would be delivered. A table whose identity
    -- is about to change gets that stronger lock at once, so that writers do not queue for it.
    perform pgstream.lock_tables(array_agg(oid), array_agg(oid) filter (where relreplident <> 'f' and t.relid is null))
    from pg_class c left join pgstream.tables t on t.relid = c.oid
    where oid = any (ordered) and pg_has_role(relowner, 'usage');
  end if;
  foreach target in array ordered loop
    perform pgstream.refresh_table(target, written);
  end loop;
  perform pgstream.restore_identities();
  perform pgstream.drop_unused_captures();
  insert into pgstream.tables
  select t, pgstream.digest(t) from unnest(ordered) t where exists (select from pgstream.subscriptions where relid = t)
  on conflict (relid) do update set digest = excluded.digest;
  delete from pgstream.tables t where relid = any (ordered) and not exists (select from pgstream.subscriptions where relid = t.relid);
  delete from pgstream.refreshes where xid = pg_current_xact_id();
end
$$;

-- Follows DDL on these tables, or on any if given null. It waits for writers only to switch a capture.
create or replace function pgstream.follow_ddl(targets oid[]) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgstream.refresh(array(
    select relid::oid from pgstream.tables
    where case when targets is null or relid = any (targets) then digest is distinct from pgstream.digest(relid) end
    -- Any DDL may have brought back what a broken expression needs.
    union select s.relid::oid from pgstream.plans p join pgstream.subscriptions s on s.id = p.subscription_id where p.broken
  ), null)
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
  objects oid[];
  far_reaching boolean;
begin
  if to_regclass('pgstream.refreshes') is null or to_regclass('pgstream.tables') is null then
    return;
  elsif pgstream.refreshing() then
    return;
  end if;
  if tg_event = 'sql_drop' then
    select array_agg(objid) filter (where classid = 'pg_class'::regclass),
           array_agg(objid),
           bool_or(object_type like 'publication%' or object_type in ('cast', 'composite type column', 'trigger'))
    into relations, objects, far_reaching
    from pg_event_trigger_dropped_objects() where not is_temporary;
  else
    select array_agg(objid) filter (where classid = 'pg_class'::regclass),
           array_agg(objid),
           bool_or(object_type like 'publication%' or command_tag in (
             'ALTER TYPE', 'ALTER DOMAIN', 'ALTER SCHEMA', 'CREATE CAST', 'ALTER EXTENSION'))
    into relations, objects, far_reaching
    from pg_event_trigger_ddl_commands() where schema_name is distinct from 'pg_temp';
  end if;
  if far_reaching or exists (select from pgstream.plans where depends && objects) or exists (
      -- A table whose row type is a column's type somewhere.
      select from pg_class c join pg_type t on t.oid = c.reltype
      join pg_depend d on d.refclassid = 'pg_type'::regclass and d.refobjid in (t.oid, t.typarray) and d.deptype = 'n'
      where c.oid = any (relations)) then
    perform pgstream.follow_ddl(null);
  elsif objects is not null then
    perform pgstream.follow_ddl(array(
      with recursive below (relid) as (
        select unnest(relations) union select inhrelid from pg_inherits join below on inhparent = relid)
      select relid from below union select pgstream.lineage(r) from unnest(relations) r));
  end if;
end
$$;
