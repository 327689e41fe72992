-- Trigger capture. A table gets two triggers. The first runs as the writer, so that expressions see
-- the writer's role and settings, and leaves its changes in a transaction-local setting. The second
-- runs as pgstream and stores them. So the writer needs no grant, and no expression has pgstream's
-- rights.

create or replace function pgstream.with_z_suffix(value jsonb, shape jsonb) returns jsonb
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
    return (select coalesce(jsonb_agg(pgstream.with_z_suffix(item, shape) order by place), '[]')
            from jsonb_array_elements(value) with ordinality e (item, place));
  elsif kind = 'object' and shape <> 'true' then
    for field in select jsonb_object_keys(shape) loop
      if value ? field then
        value := jsonb_set(value, array[field], pgstream.with_z_suffix(value -> field, shape -> field));
      end if;
    end loop;
  end if;
  return value;
end
$$;

-- For a row whose table may have other columns than when its trigger was written.
create or replace function pgstream.row_with_z_suffix(target oid, value jsonb) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.with_z_suffix(value, pgstream.timestamptz_paths((select reltype from pg_class where oid = target)))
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

-- A row that to_jsonb refuses, with its text for each column that fails or is very large.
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
    salvaged := salvaged
      || jsonb_build_object(field, case when length(written) > most then to_jsonb(left(written, most)) else value end);
  end loop;
  return pgstream.row_with_z_suffix(target, salvaged);
exception when others then
  return null;
end
$$;

-- The failed change of such a row, which has its keys as any change does.
create or replace function pgstream.salvaged_change(
  stream bigint, subscription text, names text[], key_columns text[], metadata jsonb, row_schema text, upsert text,
  rules jsonb, schema_name text, table_name text, operation text, error text, whole_new jsonb, whole_old jsonb)
returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select json_build_object(
    'stream_id', stream,
    'subscription', subscription,
    'source_table', schema_name || '.' || table_name,
    'operation', operation,
    'row_key', row_key,
    'old_key', old_key,
    'failure', 'the row has no jsonb form: ' || error,
    'metadata', coalesce(nullif(metadata, 'null'), '{}')
      || concat(row_schema, upsert, ', "code": "invalid_value", "table": ', json_build_array(schema_name, table_name),
        ', "time": ', floor(extract(epoch from clock_timestamp()) * 1000), '}}')::jsonb,
    'payload', jsonb_build_object(
      'new', coalesce(pgstream.pick(new_row, names), new_row),
      'old', coalesce(pgstream.pick(old_row, names), old_row)))::text
  from pgstream.conceal(whole_new, rules) new_row, pgstream.conceal(whole_old, rules) old_row,
    lateral (
      select json_object_agg(k, coalesce(new_row, old_row) -> k order by place),
        json_object_agg(k, old_row -> k order by place) filter (where operation = 'UPDATE')
      from unnest(key_columns) with ordinality u (k, place)
    ) keys (row_key, old_key)
$$;

-- The claimed name if it is that of a table which this one is a partition of, else that of its root.
-- It does not query the catalog, where the writer's snapshot may be older than a rename.
create or replace function pgstream.source_table(target oid, claimed text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  root text := array_to_string(
    (pg_identify_object_as_address('pg_class'::regclass, coalesce(pg_partition_root(target), target), 0)).object_names,
    '.');
begin
  if claimed = root then
    return root;
  end if;
  return coalesce(
    (select claimed from pg_partition_ancestors(target)
     where claimed = array_to_string((pg_identify_object_as_address('pg_class'::regclass, relid, 0)).object_names, '.')
     limit 1),
    root);
end
$$;

create or replace function pgstream.store_events() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set exit_on_error = off as $$
declare
  handed text := current_setting('pgstream.captured', true);
  captured text;
  e jsonb;
  keys json;
  source text;
begin
  -- That call empties the setting, and gives an empty text.
  foreach captured in array string_to_array(concat(handed, set_config('pgstream.captured', '', true)), E'\x1e') loop
    if not starts_with(captured, '{') then
      captured := pgstream.with_hashes(captured, tg_relid);
    end if;
    begin
      e := captured::jsonb;
      -- jsonb would sort a key's columns.
      keys :=
        (case when strpos(captured, E'\n') > 0 then split_part(captured, E'\n', 1) || '}' else captured end)::json;
    exception when others then
      -- JSON at the very limit of depth or size no longer parses inside a change.
      -- All before the metadata still does, and says which row it was.
      keys := (substring(left(captured, 10000000) from E'^([^\n]*)\n?, "metadata" : ') || '}')::json;
      e := keys::jsonb || jsonb_build_object(
        'payload', jsonb_build_object('text', left(captured, 10000000)),
        'failure', 'it cannot be stored: ' || sqlerrm);
    end;
    -- Whoever can create a trigger here can write that setting, and must not store changes in another table's name.
    source := e ->> 'source_table';
    if source is distinct from tg_table_schema || '.' || tg_table_name then
      source := pgstream.source_table(tg_relid, source);
    end if;
    insert into pgstream.events (
      stream_id, payload, metadata, subscription, source_table, operation, row_key, old_key, failure)
    values ((e -> 'stream_id')::bigint, coalesce(e -> 'payload', 'null'), nullif(e -> 'metadata', 'null'),
      e ->> 'subscription', source, e ->> 'operation', (keys ->> 'row_key')::json, (keys ->> 'old_key')::json,
      e ->> 'failure');
  end loop;
  return null;
end
$$;
