-- Questions to Postgres's catalog. Nothing here writes.

create or replace function pgstream.qualified_name(target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format('%s.%I', relnamespace::regnamespace, relname) from pg_class where oid = target
$$;

-- A table and its partitions at every level.
create or replace function pgstream.family(target oid) returns setof oid
language sql stable rows 2 set search_path = pg_catalog, pg_temp as $$
  select target union select relid::oid from pg_partition_tree(target)
$$;

-- A table and those it is a partition of.
create or replace function pgstream.lineage(target oid) returns setof oid
language sql stable rows 2 set search_path = pg_catalog, pg_temp as $$
  select target union select relid::oid from pg_partition_ancestors(target)
$$;

create or replace function pgstream.columns(target oid) returns setof pg_attribute
language sql stable rows 20 set search_path = pg_catalog, pg_temp as $$
  select * from pg_attribute where attrelid = target and attnum > 0 and not attisdropped order by attnum
$$;

create or replace function pgstream.primary_key(target oid) returns text[]
language sql stable set search_path = pg_catalog, pg_temp as $$
  select coalesce(array_agg(a.attname::text order by k.place), '{}')
  from pg_constraint c
  cross join unnest(c.conkey) with ordinality k (attnum, place)
  join pg_attribute a on a.attrelid = c.conrelid and a.attnum = k.attnum
  where c.conrelid = target and c.contype = 'p'
$$;

-- The given types and all that they are made of, by oid, told apart as to_jsonb tells them apart.
create or replace function pgstream.describe_types(roots oid[]) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  described jsonb := '{}';
  pending oid[] := roots;
  t pg_type;
  entry jsonb;
begin
  while cardinality(pending) > 0 loop
    select * into t from pg_type where oid = pending[1];
    pending := pending[2:];
    continue when t.oid is null or described ? t.oid::text;
    if t.typtype = 'd' then
      entry := jsonb_build_object('kind', 'domain', 'base', t.typbasetype::bigint, 'modifier', t.typtypmod);
      pending := pending || t.typbasetype;
    elsif t.typsubscript = 'array_subscript_handler'::regproc then
      entry := jsonb_build_object(
        'kind', case when t.oid in ('int2vector'::regtype, 'oidvector'::regtype) then 'vector' else 'array' end,
        'element', t.typelem::bigint,
        'delimiter', (select typdelim::text from pg_type where oid = t.typelem));
      pending := pending || t.typelem;
    elsif t.typtype = 'c' then
      select jsonb_build_object('kind', 'composite', 'fields', coalesce(
               jsonb_agg(jsonb_build_object('name', attname, 'type', atttypid::bigint) order by attnum), '[]')),
             pending || array_agg(atttypid)
      into entry, pending
      from pgstream.columns(t.typrelid);
    elsif t.typtype = 'e' then
      select jsonb_build_object('kind', 'enum', 'labels', coalesce(
               jsonb_agg(jsonb_build_object('label', enumlabel, 'oid', oid::bigint) order by enumsortorder), '[]'))
      into entry
      from pg_enum where enumtypid = t.oid;
    else
      -- to_jsonb calls the cast to json of any type that is not built in. The job knows hstore's.
      select jsonb_build_object('kind', coalesce(min(
               case when p.prosrc = 'hstore_to_json' then 'hstore' else 'cast' end), 'scalar'))
      into entry
      from pg_cast c join pg_proc p on p.oid = c.castfunc
      where c.castsource = t.oid and c.casttarget = 'json'::regtype and t.oid >= 16384;
    end if;
    described := described || jsonb_build_object(t.oid::text, entry || jsonb_build_object('name', t.typname));
  end loop;
  return described;
end
$$;

create or replace function pgstream.column_types(target oid) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.describe_types(array(select distinct atttypid from pgstream.columns(target)))
$$;

-- The columns that cannot be null, each with the default that Debezium puts in its schema: a
-- constant's text, and zero for a sequence, a generated uuid or the clock.
create or replace function pgstream.required_columns(target oid) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp set timezone = 'UTC' set datestyle = 'ISO, MDY' as $$
  select coalesce(jsonb_object_agg(attname, case
    when e ~ '^nextval\(' then '0'
    when e ~ '^-?[0-9.]+$' then e
    when e in ('true', 'false') then left(e, 1)
    when e ~ '^''([^'']|'''')*''::[\w ."]+$' then replace(substring(e from '^''(.*)'''), '''''', '''')
    when e ~ '\)$' and atttypid = 'uuid'::regtype then '00000000-0000-0000-0000-000000000000'
    when e in ('now()', 'CURRENT_TIMESTAMP') then '1970-01-01 00:00:00'
  end), '{}')
  from pgstream.columns(target) left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum), pg_get_expr(adbin, adrelid) e
  where attnotnull
$$;

-- The publications that send a table's rows, by whatever route. Columns that only later versions
-- of Postgres have are read through to_jsonb.
create or replace function pgstream.publications_of(target oid)
returns table (publication name, has_column_list boolean, has_row_filter boolean, sends_generated boolean)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  relatives oid[] := array(select pgstream.family(target) union select pgstream.lineage(target));
  by_schema oid[] := '{}';
begin
  if current_setting('server_version_num')::int >= 150000 then
    by_schema := array(
      select pnpubid from pg_publication_namespace
      where pnnspid in (select relnamespace from pg_class where oid = any (relatives)));
  end if;
  return query
    select p.pubname, coalesce(bool_or(to_jsonb(r) ->> 'prattrs' is not null), false),
           coalesce(bool_or(to_jsonb(r) ->> 'prqual' is not null), false),
           coalesce(bool_or(to_jsonb(p) ->> 'pubgencols' = 's'), false)
    from pg_publication p
    left join pg_publication_rel r on r.prpubid = p.oid and r.prrelid = any (relatives)
    where (p.pubupdate or p.pubdelete) and (p.puballtables or r.oid is not null or p.oid = any (by_schema))
    group by p.pubname;
end
$$;

create or replace function pgstream.watches_ddl() returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select count(*) = 2 from pg_event_trigger
  where evtname in ('pgstream_ddl', 'pgstream_drop') and evtenabled <> 'D'
$$;

-- Changes whenever DDL has done something that pgstream must follow. Null for a dropped table.
create or replace function pgstream.digest(target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select encode(sha256(convert_to(jsonb_build_array(
    pgstream.qualified_name(target), c.relowner, pg_has_role(c.relowner, 'usage'), pgstream.primary_key(target),
    pgstream.column_types(target), pgstream.required_columns(target), pgstream.watches_ddl(),
    array(select (attnum, attname, atttypid, atttypmod, attcollation, attgenerated, attnotnull)::text
          from pgstream.columns(target)),
    array(select (oid, relreplident, relpersistence)::text from pg_class
          where oid = any (array(select pgstream.family(target))) order by oid),
    array(select l from pgstream.lineage(target) l order by l),
    array(select (tgrelid, tgname, tgenabled)::text from pg_trigger
          where tgrelid = any (array(select pgstream.family(target))) and starts_with(tgname, '!pgstream_') order by 1),
    array(select (pgstream.qualified_name(d), (select oid::regprocedure from pg_proc where oid = d),
                  array(select attname from pgstream.columns(d)))::text
          from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id, unnest(p.depends) d
          where s.relid = target order by 1),
    array(select p::text from pgstream.publications_of(target) p order by 1)
  )::text, 'UTF8')), 'hex')
  from pg_class c where c.oid = target
$$;
