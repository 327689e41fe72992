-- Backfills: starting them, and cutting and reading their chunks for the job.

-- Starts a backfill of each of the key's tables, and returns their ids. For one that is already
-- running it only sets the rate.
create or replace function pgstream.backfill(key text, stream_id bigint default null, rows_per_second integer default null)
returns setof uuid
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
  streams bigint[] := array(
    select distinct s.stream_id from pgstream.subscriptions s where s.key = $1 and s.relid is not null and s.stream_id = coalesce($2, s.stream_id));
begin
  if cardinality(streams) = 0 then
    perform pgstream.refuse($1, 'there is none with this key.' || pgstream.suggestion(coalesce($1, ''), array(select s.key from pgstream.subscriptions s)));
  elsif cardinality(streams) > 1 then
    perform pgstream.refuse($1, format('the streams %s all have this key. Name one: pgstream.backfill(%L, %s).', streams, $1, streams[1]));
  elsif $3 < 1 then
    perform pgstream.refuse($1, 'the rate must be at least one row a second, or null for no limit.');
  end if;
  return query
    insert into pgstream.backfill_jobs as b (stream_id, key, schema_name, table_name, subscription_id, rows_per_second, rows_estimated)
    select distinct on (s.relid) s.stream_id, s.key, s.schema_name, s.table_name, s.id, $3,
           -- A table that was never analysed is taken to have rows of 100 bytes.
           (select sum(case when reltuples < 0 then pg_relation_size(oid) / 100 else reltuples end) from pg_class where oid in (select pgstream.family(s.relid)) and relkind = 'r')
    from pgstream.subscriptions s
    where s.key = $1 and s.stream_id = streams[1] and s.relid is not null
    order by s.relid, array_position('{ALL,INSERT,UPDATE,DELETE,TRUNCATE}', s.operation)
    on conflict (subscription_id) where state = 'running' do update set rows_per_second = $3
    returning b.id;
end
$$;

-- Returns how many it cancelled.
create or replace function pgstream.cancel_backfill(key text, stream_id bigint default null) returns bigint
language sql set search_path = pg_catalog, pg_temp as $$
  with cancelled as (
    update pgstream.backfill_jobs b set state = 'failed', error = 'it was cancelled.', finished_at = now()
    where b.key = $1 and b.stream_id = coalesce($2, b.stream_id) and state = 'running'
    returning 1)
  select count(*) from cancelled
$$;

create or replace function pgstream.check_backfill() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  perform pgstream.check_owner(key, relid) from pgstream.subscriptions where id in (new.subscription_id, old.subscription_id);
  return new;
end
$$;

create or replace view pgstream.backfills as
select key, state, stream_id, schema_name, table_name, rows_read, rows_estimated, rows_per_second, error, started_at, finished_at, id
from pgstream.backfill_jobs;

-- The columns that the log has.
create or replace function pgstream.logged_columns(target oid) returns setof pg_attribute
language sql stable set search_path = pg_catalog, pg_temp as $$
  select * from pgstream.columns(target)
  where attgenerated = '' or attgenerated = 's' and current_setting('server_version_num')::int >= 180000
$$;

create or replace function pgstream.rows_of(target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select concat(case when relkind = 'r' then 'only ' end, pgstream.qualified_name(target)) from pg_class where oid = target
$$;

create or replace function pgstream.base_type(type_id oid) returns oid
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (select case when typtype = 'd' then pgstream.base_type(typbasetype) else oid end from pg_type where oid = type_id);
end
$$;

-- Has the operators of a key whose type is an extension's, such as citext.
create or replace function pgstream.key_search_path(target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.search_path_of(array(
    select distinct nspname from pgstream.columns(target)
    join pg_type t on t.oid = pgstream.base_type(atttypid) join pg_namespace n on n.oid = typnamespace
    where attname = any (pgstream.primary_key(target)) and typtype = 'b'))
$$;

-- A table with no primary key is cut by its pages. A rewrite moves its rows, so it starts again.
create or replace function pgstream.next_pages(target oid, after jsonb, size integer, out condition text, out next jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  files record;
  first bigint;
  last bigint;
begin
  select md5(string_agg(relfilenode::text, ',' order by oid)) as identity, count(*) as count,
         max(pg_relation_size(oid)) / current_setting('block_size')::int as pages
  into files from pg_class where oid in (select pgstream.family(target)) and relkind = 'r';
  first := case when after ->> 'files' = files.identity then (after ->> 'page')::bigint else 0 end;
  last := first + greatest(1, size / 100 / greatest(1, files.count));
  condition := format('t.ctid >= ''(%s,0)''', first);
  if last < files.pages then
    condition := condition || format(' and t.ctid < ''(%s,0)''', last);
    next := jsonb_build_object('files', files.identity, 'page', last);
  end if;
end
$$;

-- The next chunk after a cursor: a condition on the table as "t", and the cursor after it, which is
-- null at the end. The primary key's own index does the cutting, so any type of key will do.
create or replace function pgstream.next_chunk(target oid, after jsonb, size integer, out condition text, out next jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  names text[] := pgstream.primary_key(target);
  k record;
  columns text[];
  types text[];
  -- What the order of the keys rests on, which a rename or a wider integer leaves as it is.
  ordering text[];
  bound text[];
begin
  if pgstream.qualified_name(target) is null then
    raise exception 'its subscription or its table is gone';
  elsif cardinality(names) = 0 then
    select * into condition, next from pgstream.next_pages(target, after, size);
    return;
  end if;
  -- A domain is compared as its base type, by that type's own operators.
  for k in
    select attname, format_type(base, -1) as type,
           concat_ws('/', attnum, attcollation, (select typcategory from pg_type where oid = base)) as sorted_by
    from unnest(names) with ordinality u (name, place) join pgstream.columns(target) on attname = name, pgstream.base_type(atttypid) base
    order by place
  loop
    columns := columns || format('t.%I::%s', k.attname, k.type);
    types := types || k.type;
    ordering := ordering || k.sorted_by;
  end loop;
  perform set_config('search_path', pgstream.key_search_path(target), true);

  condition := 'true';
  if after is not null and after -> 'key' is distinct from to_jsonb(ordering) then
    raise exception 'the table''s primary key changed meanwhile; start the backfill again';
  elsif after is not null then
    condition := format('(%s) > (%s)', array_to_string(columns, ', '),
      (select string_agg(format('%L::%s', after -> 'values' ->> (i - 1), types[i]), ', ' order by i) from generate_subscripts(types, 1) i));
  end if;
  execute format('select array[%s] from %s t where %s order by %s offset %s limit 1',
    (select string_agg(format('format(''%%s'', %s)', c), ', ' order by place) from unnest(columns) with ordinality u (c, place)),
    pgstream.rows_of(target), condition, array_to_string(columns, ', '), size - 1) into bound;
  if bound is not null then
    condition := format('%s and (%s) <= (%s)', condition, array_to_string(columns, ', '),
      (select string_agg(format('%L::%s', bound[i], types[i]), ', ' order by i) from generate_subscripts(types, 1) i));
    next := jsonb_build_object('key', ordering, 'values', bound);
  end if;
end
$$;

-- How to read a backfill's rows in this transaction: a query that ends at the table "t", and the
-- table's definition with the one subscription. Under trigger capture there is no definition, and
-- the query gives finished rows of pgstream.events, made with the rights of the table's owner; a row
-- that the filter turned down has no payload.
create or replace function pgstream.chunk_source(backfill uuid, out query text, out schema_name text, out table_name text, out definition jsonb)
language plpgsql as $$
-- No search_path is pinned, since it sets the one that the query is to run with.
declare
  s pgstream.subscriptions;
  p pgstream.plans;
begin
  perform pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
  select o.* into s from pgstream.backfill_jobs b join pgstream.subscriptions o on o.id = b.subscription_id where b.id = backfill;
  select * into p from pgstream.plans where subscription_id = s.id;
  if p.capture is null or p.capture = 'none' then
    raise exception 'its subscription or its table is gone';
  end if;
  schema_name := s.schema_name;
  table_name := s.table_name;
  if p.capture = 'wal' then
    select d.definition || jsonb_build_object('backfill', backfill, 'subscriptions', jsonb_build_array(e || '{"operation": "ALL"}'))
    into definition
    from pgstream.definitions d, jsonb_array_elements(d.definition -> 'subscriptions') e
    where (d.stream_id, d.relid) = (s.stream_id, s.relid) and e ->> 'id' = s.id::text;
    query := format('select %s from %s t',
      (select string_agg(format('t.%I', attname), ', ') from pgstream.logged_columns(s.relid)), pgstream.rows_of(s.relid));
  else
    s.operation := 'ALL';
    execute format(
      'create function pg_temp.pgstream_backfill(new %1$s, old %1$s, tg_op text, tg_relid oid) returns text language plpgsql security definer %2$s as %3$L',
      pgstream.qualified_name(s.relid), pgstream.capture_settings(s.search_path),
      pgstream.capture_body(quote_literal(s.table_name), quote_literal(s.schema_name),
        pgstream.subscription_code(s, p.expressions), 'return pgstream_events[1];'));
    execute format('alter function pg_temp.pgstream_backfill owner to %s', (select relowner::regrole from pg_class where oid = s.relid));
    query := format(
      'select %s from %s t left join json_populate_record(null::pgstream.events, pg_temp.pgstream_backfill(t.*, null, ''INSERT'', %s)::json) e on true',
      (select string_agg(case attname
         when 'id' then format('md5(%L || coalesce(e.row_key::text, t.tableoid::text || t.ctid::text))::uuid', backfill)
         when 'metadata' then format(
           'jsonb_set(pgstream.with_path(e.metadata, %1$L), %1$L, %2$L)', '{headers,pgstream-backfill}', to_jsonb(backfill))
         else format('e.%I', attname) end, ', ') from pgstream.columns('pgstream.events'::regclass)),
      pgstream.rows_of(s.relid), s.relid::oid);
  end if;
  perform set_config('search_path', pgstream.key_search_path(s.relid), true);
end
$$;
