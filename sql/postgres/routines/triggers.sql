-- Trigger capture. A table gets two triggers. The first runs as the writer, so that expressions see
-- the writer's role and settings, and leaves its events in a transaction-local setting. The second
-- runs as pgstream and stores them. So the writer needs no grant, and no expression has pgstream's
-- rights.

create or replace function pgstream.zulu(value jsonb, shape jsonb) returns jsonb
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
declare
  kind text := jsonb_typeof(value);
  field text;
begin
  if shape is null or value is null then
    return value;
  elsif kind = 'string' and shape = 'true' then
    return to_jsonb(replace(value #>> '{}', '+00:00', 'Z'));
  elsif kind = 'array' then
    return (select coalesce(jsonb_agg(pgstream.zulu(item, shape) order by place), '[]')
            from jsonb_array_elements(value) with ordinality e (item, place));
  elsif kind = 'object' and shape <> 'true' then
    for field in select jsonb_object_keys(shape) loop
      if value ? field then
        value := jsonb_set(value, array[field], pgstream.zulu(value -> field, shape -> field));
      end if;
    end loop;
  end if;
  return value;
end
$$;

create or replace function pgstream.pick(value jsonb, names text[]) returns jsonb
language plpgsql immutable strict set search_path = pg_catalog, pg_temp as $$
declare
  picked jsonb := '{}';
  field text;
begin
  foreach field in array names loop
    if value ? field then
      picked := picked || jsonb_build_object(field, value -> field);
    end if;
  end loop;
  return picked;
end
$$;

-- The document with objects all along a path, so that jsonb_set can put a value at its end.
create or replace function pgstream.with_path(document jsonb, path text[]) returns jsonb
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
begin
  if cardinality(path) = 0 then
    return 'null';
  end if;
  return case when jsonb_typeof(document) = 'object' then document else '{}' end
    || jsonb_build_object(path[1], pgstream.with_path(document -> path[1], path[2:]));
end
$$;

-- The statements that compute a subscription's filter, metadata and extensions.
create or replace function pgstream.expression_code(s pgstream.subscriptions, expressions jsonb) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  code text := '';
  skeleton jsonb := jsonb_build_object('metadata_extensions', s.metadata, 'payload_extensions', '{}'::jsonb);
  e jsonb;
  path text[];
begin
  for e in select jsonb_array_elements(expressions) loop
    code := code || format(E'      pgstream_step := %L;\n', e ->> 'label');
    path := (e ->> 'field') || array(select jsonb_array_elements_text(e -> 'path'));
    if e ? 'broken' then
      code := code || format(E'      raise exception using message = %L;\n', e ->> 'broken');
    elsif e ->> 'field' = 'when_clause' then
      code := code || format(E'      exit pgstream_event when not %s;\n', e ->> 'sql');
    else
      skeleton := pgstream.with_path(skeleton, path);
      code := code || format(E'      pgstream_computed := pg_catalog.jsonb_set(pgstream_computed, %L, coalesce(%s, ''null''));\n', path,
        case when e -> 'zulu' = 'null' then e ->> 'sql' else format('pgstream.zulu(%s, %L)', e ->> 'sql', e -> 'zulu') end);
    end if;
  end loop;
  return format(E'      pgstream_computed := %L;\n', skeleton) || code;
end
$$;

create or replace function pgstream.key_code(target oid, row_json text) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select coalesce('pg_catalog.json_build_object(' || string_agg(format('%1$L, %2$s -> %1$L', k, row_json), ', ' order by place) || ')', 'null')
  from unnest(pgstream.primary_key(target)) with ordinality u (k, place)
$$;

-- The statements that turn the rows into JSON, once for all of a table's subscriptions.
create or replace function pgstream.row_code(target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format($code$
        pgstream_new := pg_catalog.to_jsonb(new);
        pgstream_old := pg_catalog.to_jsonb(old);
        pgstream_shape := %L;%s
        if pgstream_shape is not null then
          pgstream_new := pgstream.zulu(pgstream_new, pgstream_shape);
          pgstream_old := pgstream.zulu(pgstream_old, pgstream_shape);
        end if;
        if tg_op <> 'TRUNCATE' then
          pgstream_key := %s;
        end if;
        if tg_op = 'UPDATE' then
          pgstream_old_key := nullif(%s::text, pgstream_key::text);
        end if;
        pgstream_head := pg_catalog.jsonb_build_object(
          'tg_op', tg_op, 'tg_table_name', tg_table_name, 'tg_table_schema', tg_table_schema,
          'timestamp', pg_catalog.floor(extract(epoch from pg_catalog.clock_timestamp()) * 1000));$code$,
    pgstream.zulu_shape((select reltype from pg_class where oid = target)),
    case when not pgstream.watches_ddl() then format($code$
        if coalesce(pgstream_new, pgstream_old) - %L::text[] <> '{}' then
          pgstream_shape := pgstream.zulu_shape((select c.reltype from pg_catalog.pg_class c where c.oid = tg_relid));
        end if;$code$, array(select attname from pgstream.columns(target))) end,
    pgstream.key_code(target, 'coalesce(pgstream_new, pgstream_old)'),
    pgstream.key_code(target, 'pgstream_old'))
$$;

-- The block that makes one subscription's event. It names no column outside of expressions, so
-- DDL cannot break it. It writes nothing, so its exception handlers cost no transaction id.
create or replace function pgstream.subscription_code(s pgstream.subscriptions, expressions jsonb) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format($code$
  <<pgstream_event>> begin
    exit pgstream_event when %1$L <> tg_op and (%1$L <> 'ALL' or tg_op = 'TRUNCATE');
    pgstream_failure := null;
    begin
%2$s    exception when others or assert_failure then
      pgstream_failure := pgstream_step || ': ' || sqlerrm;
      pgstream_computed := %3$L;
    end;
    begin
      if pgstream_head is null then%4$s
      end if;
      pgstream_events := pgstream_events || pg_catalog.json_build_object(
        'stream_id', %5$s, 'subscription', %6$L, 'source_table', tg_table_schema || '.' || tg_table_name,
        'operation', tg_op, 'row_key', pgstream_key, 'old_key', pgstream_old_key, 'failure', pgstream_failure, 'metadata', pgstream_computed -> 'metadata_extensions',
        'payload', (pgstream_computed -> 'payload_extensions') || pgstream_head
          || pg_catalog.jsonb_build_object('tg_name', %6$L, 'new', %7$s, 'old', %8$s))::text;
    exception when others then
      pgstream_events := pgstream_events || pg_catalog.json_build_object(
        'stream_id', %5$s, 'subscription', %6$L, 'source_table', tg_table_schema || '.' || tg_table_name,
        'failure', 'the row has no jsonb form: ' || sqlerrm, 'payload', pg_catalog.json_build_object('tg_op', tg_op))::text;
    end;
  end;$code$,
    s.operation,
    pgstream.expression_code(s, expressions),
    jsonb_build_object('metadata_extensions', s.metadata, 'payload_extensions', '{}'::jsonb),
    pgstream.row_code(s.relid),
    s.stream_id,
    s.key,
    case when s.column_names is null then 'pgstream_new' else format('pgstream.pick(pgstream_new, %L)', s.column_names) end,
    case when s.column_names is null then 'pgstream_old' else format('pgstream.pick(pgstream_old, %L)', s.column_names) end)
$$;

create or replace function pgstream.store_events() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  handed text := current_setting('pgstream.captured', true);
  captured text;
  e pgstream.events;
begin
  if coalesce(handed, '') = '' then
    return null;
  end if;
  perform set_config('pgstream.captured', '', true);
  foreach captured in array string_to_array(handed, E'\x1e') loop
    begin
      e := json_populate_record(null::pgstream.events, captured::json);
    exception when others then
      -- JSON at the very limit of depth no longer parses inside an envelope.
      e.stream_id := substring(captured from '\d+');
      e := jsonb_populate_record(null::pgstream.events, jsonb_build_object(
        'stream_id', e.stream_id, 'payload', jsonb_build_object('text', left(captured, 10000000)), 'failure', 'it cannot be stored: ' || sqlerrm));
    end;
    insert into pgstream.events (stream_id, payload, metadata, subscription, source_table, operation, row_key, old_key, failure)
    values (e.stream_id, e.payload, e.metadata, e.subscription, e.source_table, e.operation, e.row_key, e.old_key, e.failure);
  end loop;
  return null;
end
$$;

-- A trigger's rows have null in a virtual column, so these statements compute it.
create or replace function pgstream.virtual_code(target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select string_agg(format($code$
  begin
    if tg_op <> %L then
      %I.%I := (select %s from (select %2$I.*) pgstream_row);
    end if;
  exception when others then
    null; -- The column stays null, as reading it would fail.
  end;$code$, absent_in, side, attname, pg_get_expr(adbin, adrelid)), '')
  from pgstream.columns(target) join pg_attrdef on (adrelid, adnum) = (attrelid, attnum),
    (values ('new', 'DELETE'), ('old', 'INSERT')) sides (side, absent_in)
  where attgenerated = 'v'
$$;

-- Removes the functions that no trigger uses any more.
create or replace function pgstream.drop_unused_captures() returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  unused regprocedure;
begin
  for unused in
    select p.oid from pg_depend d join pg_proc p on p.oid = d.objid
    where d.classid = 'pg_proc'::regclass and d.refclassid = 'pg_namespace'::regclass and d.refobjid = 'pgstream'::regnamespace
      and p.proname ~ '^capture_\d+$' and not exists (select from pg_depend where refclassid = 'pg_proc'::regclass and refobjid = p.oid)
  loop
    execute format('drop function %s', unused);
  end loop;
end
$$;

-- A plan made for one row's values could fold an error away, and so differ from row to row.
create or replace function pgstream.capture_settings(schemas name[]) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format(
    'set search_path = %s set timezone = ''UTC'' set datestyle = ''ISO, MDY'' set intervalstyle = postgres
     set extra_float_digits = 1 set bytea_output = hex set standard_conforming_strings = on set lc_monetary = %L
     set plan_cache_mode = force_generic_plan',
    pgstream.search_path_of(schemas), (select reset_val from pg_settings where name = 'lc_monetary'))
$$;

-- A function body that runs the code, which leaves its events in pgstream_events, and then the ending.
create or replace function pgstream.capture_body(table_name text, schema_name text, code text, ending text) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select format($code$#variable_conflict use_column
declare
  pgstream_table text := %s; pgstream_schema text := %s;
  pgstream_events text[] := '{}'; pgstream_step text; pgstream_failure text; pgstream_key json; pgstream_old_key json;
  pgstream_computed jsonb; pgstream_head jsonb; pgstream_shape jsonb; pgstream_new jsonb; pgstream_old jsonb;
begin
 -- Inside a subquery, an expression names these through the block's label.
 <<pgstream_expression>> declare
  new alias for new; old alias for old; tg_op alias for tg_op;
  tg_table_name alias for pgstream_table; tg_table_schema alias for pgstream_schema;
 begin%s
 end;
 %s
end$code$, table_name, schema_name, code, ending)
$$;

-- Attaches one pair of triggers, unless it is as it should be, which needs no lock.
create or replace function pgstream.attach_triggers(target oid, prefix text, operations text[], level text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  -- Postgres copies only row triggers to partitions.
  members oid[] := case when level = 'row' then array(select pgstream.family(target)) else array[target] end;
  kind int := (level = 'row')::int + (
    select sum(case o when 'INSERT' then 4 when 'DELETE' then 8 when 'UPDATE' then 16 else 32 end) from unnest(operations) o);
  member oid;
  step text;
  called text;
begin
  if (select count(*) from pg_trigger
      where tgrelid = any (members) and starts_with(tgname, prefix) and tgenabled = 'A' and tgtype = kind) = 2 * cardinality(members) then
    return;
  end if;
  perform pgstream.lock_tables(array[target], '{}');
  for step, called in values ('evaluate', 'capture_' || target), ('store', 'store_events') loop
    execute format('create or replace trigger %I after %s on %s for each %s execute function pgstream.%I()',
      prefix || step, array_to_string(operations, ' or '), pgstream.qualified_name(target), level, called);
    -- The log has the writes of a replication worker too, which ordinary triggers miss.
    foreach member in array members loop
      execute format('alter table only %s enable always trigger %I', pgstream.qualified_name(member), prefix || step);
    end loop;
  end loop;
end
$$;

create or replace function pgstream.set_triggers(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  c pg_class := (select r from pg_class r where oid = target);
  -- Triggers fire in the order of their names, and these must see a row before another changes it.
  -- A partition has copies of its parent's triggers, so each table's names are its own.
  for_rows text := format('!pgstream_%s_row_', target);
  for_truncate text := format('!pgstream_%s_truncate_', target);
  code text;
  asked text[];
  on_rows text[];
  stale name;
begin
  select string_agg(pgstream.subscription_code(s, p.expressions), '' order by s.key collate "C", s.operation collate "C"),
         coalesce(array_agg(s.operation), '{}')
  into code, asked
  from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
  where s.relid = target and p.capture = 'trigger';
  on_rows := array(select o from unnest('{INSERT,UPDATE,DELETE}'::text[]) o where asked && array[o, 'ALL']);

  -- After a dump is restored, the table has another oid and its triggers have the old names.
  for stale in
    select tgname from pg_trigger t join pg_proc p on p.oid = t.tgfoid
    where tgrelid = target and tgparentid = 0 and p.pronamespace = 'pgstream'::regnamespace
      and not (on_rows <> '{}' and starts_with(tgname, for_rows) or 'TRUNCATE' = any (asked) and starts_with(tgname, for_truncate))
  loop
    perform pgstream.lock_tables('{}', array[target]);
    execute format('drop trigger %I on %s', stale, pgstream.qualified_name(target));
  end loop;
  if code is null then
    return;
  end if;

  execute format('create or replace function pgstream.capture_%s() returns trigger language plpgsql %s as %L',
    target,
    pgstream.capture_settings(array(
      select n from pgstream.subscriptions s, unnest(s.search_path) with ordinality u (n, place)
      where s.relid = target group by n order by min(place), n)),
    pgstream.capture_body(
      case when c.relkind = 'p' then quote_literal(c.relname) else 'tg_table_name' end,
      case when c.relkind = 'p' then (select quote_literal(nspname) from pg_namespace where oid = c.relnamespace) else 'tg_table_schema' end,
      concat(pgstream.virtual_code(target), code),
      -- JSON text never holds this separator unescaped.
      $code$pgstream_step := pg_catalog.set_config('pgstream.captured', pg_catalog.array_to_string(pgstream_events, E'\x1e'), true);
 return null;$code$));
  -- The owner needs these to create a partition, which copies the triggers.
  execute format('grant execute on function pgstream.store_events, pgstream.capture_%s to %s', target, c.relowner::regrole);
  if on_rows <> '{}' then
    perform pgstream.attach_triggers(target, for_rows, on_rows, 'row');
  end if;
  if 'TRUNCATE' = any (asked) then
    perform pgstream.attach_triggers(target, for_truncate, '{TRUNCATE}', 'statement');
  end if;
end
$$;
