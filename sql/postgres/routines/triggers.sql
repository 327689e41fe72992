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

-- For a row whose table may have other columns than when its trigger was written.
create or replace function pgstream.zulu_of(target oid, value jsonb) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.zulu(value, pgstream.zulu_shape((select reltype from pg_class where oid = target)))
$$;

create or replace function pgstream.pick(value jsonb, names text[]) returns jsonb
language plpgsql immutable strict set search_path = pg_catalog, pg_temp as $$
begin
  return (select coalesce(jsonb_object_agg(field, value -> field), '{}') from unnest(names) field where value ? field);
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

-- A row that to_jsonb refuses, with its text for each column that is to blame or is very large.
create or replace function pgstream.salvage(target oid, source anyelement) returns jsonb
language plpgsql strict set search_path = pg_catalog, pg_temp as $$
declare
  most constant int := 10000;
  salvaged jsonb := '{}';
  field name;
  written text;
  value jsonb;
begin
  for field in select attname from pgstream.columns(target) loop
    begin
      execute format('select format(''%%s'', ($1).%I)', field) into written using source;
      execute format('select to_jsonb(($1).%I)', field) into value using source;
    exception when others then
      value := to_jsonb(written);
    end;
    salvaged := salvaged || jsonb_build_object(field, case when length(written) > most then to_jsonb(left(written, most)) else value end);
  end loop;
  return pgstream.zulu_of(target, salvaged);
exception when others then
  return null;
end
$$;

-- The dead letter for such a row, which has its key as any event does.
create or replace function pgstream.salvaged_event(stream bigint, subscription text, names text[], key_columns text[], metadata jsonb, rules jsonb,
  schema_name text, table_name text, operation text, whole_new jsonb, whole_old jsonb, error text) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select json_build_object(
    'stream_id', stream, 'subscription', subscription, 'source_table', schema_name || '.' || table_name, 'operation', operation,
    'row_key', (select json_object_agg(k, coalesce(new_row, old_row) -> k order by place) from unnest(key_columns) with ordinality u (k, place)),
    'failure', 'the row has no jsonb form: ' || error, 'metadata', metadata,
    'payload', jsonb_build_object('tg_name', subscription, 'tg_op', operation, 'tg_table_name', table_name, 'tg_table_schema', schema_name,
      'timestamp', floor(extract(epoch from clock_timestamp()) * 1000),
      'new', coalesce(pgstream.pick(new_row, names), new_row), 'old', coalesce(pgstream.pick(old_row, names), old_row)))::text
  from pgstream.conceal(whole_new, rules) new_row, pgstream.conceal(whole_old, rules) old_row
$$;

-- The format row: a tombstone where the old row was sent, unless the new row takes its place there,
-- and then the new row if it is wanted. "former" is the old row's metadata; null if it was not sent.
create or replace function pgstream.row_events(event text, is_wanted boolean, former jsonb) returns text[]
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
declare
  e pgstream.events;
  old_key json;
  events text[] := '{}';
begin
  if former is null and is_wanted then
    return array[event];
  end if;
  e := json_populate_record(null::pgstream.events, event::json);
  old_key := coalesce(e.old_key, e.row_key);
  if e.operation = 'TRUNCATE' or not is_wanted and old_key is null and former ->> 'key' is null then
    e.failure := case when e.operation = 'TRUNCATE' then 'the table was truncated, which the format row cannot express'
      else 'the row has no key, so no tombstone can remove it' end;
    return array[to_json(e)::text];
  end if;
  if coalesce(former ->> 'key', old_key::text) is not null and (not is_wanted or e.failure is null
      and (former ->> 'topic', coalesce(former ->> 'key', old_key::text)) is distinct from (e.metadata ->> 'topic', coalesce(e.metadata ->> 'key', e.row_key::text))) then
    events := array[json_build_object('stream_id', e.stream_id, 'subscription', e.subscription, 'source_table', e.source_table,
      'operation', 'TOMBSTONE', 'row_key', old_key, 'metadata', former)::text];
  end if;
  return events || case when is_wanted then array[event] end;
end
$$;

create or replace function pgstream.store_events() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set exit_on_error = off as $$
declare
  handed text := current_setting('pgstream.captured', true);
  captured text;
  e jsonb;
  keys json;
begin
  -- That call empties the setting, and gives an empty text.
  foreach captured in array string_to_array(concat(handed, set_config('pgstream.captured', '', true)), E'\x1e') loop
    begin
      e := captured::jsonb;
      -- jsonb would sort a key's columns.
      keys := (case when strpos(captured, E'\n') > 0 then split_part(captured, E'\n', 1) || '}' else captured end)::json;
    exception when others then
      -- JSON at the very limit of depth or size no longer parses inside an envelope.
      -- All before the metadata still does, and says which row it was.
      keys := (substring(left(captured, 10000000) from E'^([^\n]*)\n?, "metadata" : ') || '}')::json;
      e := keys::jsonb || jsonb_build_object('payload', jsonb_build_object('text', left(captured, 10000000)), 'failure', 'it cannot be stored: ' || sqlerrm);
    end;
    insert into pgstream.events (stream_id, payload, metadata, subscription, source_table, operation, row_key, old_key, failure)
    values ((e -> 'stream_id')::bigint, coalesce(e -> 'payload', 'null'), nullif(e -> 'metadata', 'null'), e ->> 'subscription', e ->> 'source_table', e ->> 'operation',
            (keys ->> 'row_key')::json, (keys ->> 'old_key')::json, e ->> 'failure');
  end loop;
  return null;
end
$$;

-- The pairs of triggers that a table's subscriptions need. Triggers fire in the order of their
-- names, and these must see a row before another changes it. A partition has copies of its parent's
-- row triggers, so each table's names are its own.
create or replace function pgstream.wanted_triggers(target oid) returns table (prefix text, level text, operations text[], kind int)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  asked text[] := array(
    select unnest(array[operation, case when (subscription).format = 'row' and pgstream.reads_old_rows(subscription) then 'TRUNCATE' end])
    from pgstream.planned(target) where capture = 'trigger');
begin
  return query
    select format('!pgstream_%s_%s_', target, case when o = 'TRUNCATE' then 'truncate' else 'row' end),
           min(case when o = 'TRUNCATE' then 'statement' else 'row' end), array_agg(o), (sum(bit) + (min(o) <> 'TRUNCATE')::int)::int
    from (values ('INSERT', 4), ('DELETE', 8), ('UPDATE', 16), ('TRUNCATE', 32)) kinds (o, bit)
    where o = any (asked) or o <> 'TRUNCATE' and 'ALL' = any (asked)
    group by 1;
end
$$;

-- The log says nothing of a TRUNCATE of one partition, but a changelog in Flink SQL must hear of it.
create or replace function pgstream.is_changelog(s pgstream.subscriptions) returns boolean
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select starts_with(s.key, 'pgstream-cdc:')
$$;

create or replace function pgstream.watches_partitions(target oid) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return exists (select from pgstream.planned(target) where capture = 'trigger' and operation = 'TRUNCATE' and pgstream.is_changelog(subscription));
end
$$;

-- Takes a table's TRUNCATE triggers off the partitions that no longer need them, or have left it.
create or replace function pgstream.release_partitions(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  kept oid[] := target || array(select pgstream.family(target) where pgstream.watches_partitions(target));
  stale record;
begin
  for stale in
    select t.tgrelid, t.tgname from pg_depend join pg_trigger found on classid = 'pg_trigger'::regclass and found.oid = objid
    join pg_trigger t on t.tgrelid = found.tgrelid and starts_with(t.tgname, format('!pgstream_%s_truncate_', target))
    where refclassid = 'pg_proc'::regclass and refobjid = pgstream.capture_of(target) and found.tgtype = 32 and found.tgrelid <> all (kept)
  loop
    perform pgstream.lock_tables('{}', array[stale.tgrelid], with_partitions => false);
    execute format('drop trigger %I on %s', stale.tgname, pgstream.qualified_name(stale.tgrelid));
  end loop;
end
$$;

-- Puts the wanted triggers in place, and returns whether any was amiss. If none is, it takes no lock.
create or replace function pgstream.attach_triggers(target oid) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  amiss boolean := false;
  wanted record;
  members oid[];
  member oid;
begin
  if pgstream.capture_of(target) is not null then
    perform pgstream.let_owners_copy_triggers(target);
    perform pgstream.release_partitions(target);
  end if;
  for wanted in
    select prefix || step as name, called, level, operations, kind
    from pgstream.wanted_triggers(target), (values ('evaluate', 'capture_' || target), ('store', 'store_events')) steps (step, called)
  loop
    members := case when wanted.level = 'row' or pgstream.watches_partitions(target) then array(select pgstream.family(target)) else array[target] end;
    -- Postgres copies a row trigger to the partitions, but not a statement's.
    for member in
      select distinct case when wanted.level = 'row' then target else m end from unnest(members) m
      where not exists (select from pg_trigger where tgrelid = m and tgname = wanted.name::name and tgtype = wanted.kind)
        and (wanted.level = 'row' or (select relkind from pg_class where oid = m) <> 'f')
    loop
      amiss := true;
      perform pgstream.lock_tables(array[member], '{}');
      perform pgstream.alter_as_owner(member, format('create or replace trigger %I after %s on %s for each %s execute function pgstream.%I()',
        wanted.name, array_to_string(wanted.operations, ' or '), pgstream.qualified_name(member), wanted.level, wanted.called));
    end loop;
    -- The log has the writes of a replication worker too, which ordinary triggers miss.
    for member in select tgrelid from pg_trigger where tgrelid = any (members) and tgname = wanted.name::name and tgenabled <> 'A' loop
      amiss := true;
      perform pgstream.lock_tables(array[member], '{}', with_partitions => false);
      execute format('alter table only %s enable always trigger %I', pgstream.qualified_name(member), wanted.name);
    end loop;
  end loop;
  return amiss;
end
$$;

-- Postgres evaluates the constant parts of a partition key as it copies a trigger to the partitions.
create or replace function pgstream.alter_as_owner(target oid, statement text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  if exists (select from pg_partitioned_table where partrelid = any (array(select pgstream.family(target))) and partexprs is not null) then
    perform pgstream.run_as_owner(target, statement);
  else
    execute statement;
  end if;
end
$$;

-- Drops a capture function, unless a trigger still uses it.
create or replace function pgstream.drop_capture(routine oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  if (select proname ~ '^capture_[0-9]+$' from pg_proc where oid = routine)
      and not exists (select from pg_depend where refclassid = 'pg_proc'::regclass and refobjid = routine) then
    execute format('drop function %s', routine::regprocedure);
  end if;
end
$$;

create or replace function pgstream.capture_of(target oid) returns oid
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return to_regprocedure(format('pgstream.capture_%s()', target));
end
$$;

-- Writes a table's capture function, and drops the triggers that are no longer wanted.
create or replace function pgstream.write_capture(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  c pg_class := (select r from pg_class r where oid = target);
  prefixes text[] := array(select prefix from pgstream.wanted_triggers(target));
  stale record;
  row_code text;
  body text;
begin
  perform pgstream.release_partitions(target);
  -- After a dump is restored, the table has another oid and its triggers have the old names.
  for stale in
    select tgname, tgfoid from pg_trigger
    where tgrelid = target and tgparentid = 0 and substring(tgname from '^!pgstream_[0-9]+_[a-z]+_') <> all (prefixes || ''::text)
  loop
    perform pgstream.lock_tables('{}', array[target]);
    execute format('drop trigger %I on %s', stale.tgname, pgstream.qualified_name(target));
    perform pgstream.drop_capture(stale.tgfoid);
  end loop;
  if prefixes = '{}' then
    return;
  end if;

  row_code := pgstream.row_code(target, array(
    select n from pgstream.subscriptions s, unnest(s.search_path) with ordinality u (n, place)
    where s.relid = target group by n order by min(place), n));
  body := pgstream.capture_body(
    case when c.relkind = 'p' then quote_literal(c.relname) else 'tg_table_name' end,
    case when c.relkind = 'p' then (select quote_literal(nspname) from pg_namespace where oid = c.relnamespace) else 'tg_table_schema' end,
    concat(pgstream.virtual_code(target), (
      select string_agg(pgstream.subscription_code(subscription, plan, row_code), '' order by (subscription).key collate "C", operation collate "C")
      from pgstream.planned(target) where capture = 'trigger')),
    -- JSON text never holds this separator unescaped.
    $code$pgstream_step := set_config('pgstream.captured', coalesce(array_to_string(pgstream_events, E'\x1e'), ''), true);
 return null;$code$);
  if body is distinct from (select prosrc from pg_proc where oid = pgstream.capture_of(target)) then
    execute format('create or replace function pgstream.capture_%s() returns trigger language plpgsql %s as %L', target, pgstream.capture_settings(), body);
  end if;
end
$$;

-- A new partition gets copies of the triggers, for which its parent's owner must be able to run them.
create or replace function pgstream.let_owners_copy_triggers(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  lack record;
begin
  for lack in
    select distinct routine::regprocedure, relowner::regrole
    from pgstream.members(target), unnest(array[pgstream.capture_of(target), 'pgstream.store_events'::regproc]) routine
    where relkind = 'p' and not has_function_privilege(relowner, routine, 'execute')
  loop
    execute format('grant execute on function %s to %s', lack.routine, lack.relowner);
  end loop;
end
$$;
