-- Narrows a comparison or a repair to a part of a table. A scope is null for all rows,
-- {"notices": [ids]} for the partitions that those name, or {"keys": [objects]} for the rows with those keys.
-- The job never passes SQL, since a chunk's query runs as the table's owner.

-- Whether reading the table's key from JSON runs no code of a user's.
create or replace function pgstream.has_plain_key_types(target oid) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select coalesce(bool_and(atttypid < 16384), false)
  from pgstream.columns(target)
  where attname = any (pgstream.table_key(target))
$$;

-- Whether a record's key is just its row's, so that it tells where in the table the row is.
create or replace function pgstream.has_plain_key(s pgstream.subscriptions, p pgstream.plans) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select p.key_columns = pgstream.table_key(s.relid)
    and pgstream.has_plain_key_types(s.relid)
    and not (pgstream.format_of(s)).needs_log
    and not pgstream.hidden(s.relid, p.secrets) ?| p.key_columns
    and 'key' not in (select pgstream.metadata_keys(s))
$$;

-- A list of keys as an item of a FROM list, with the key's columns and "pgstream_place".
create or replace function pgstream.keys_as_rows(target oid, keys text) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format(
    'rows from (pg_catalog.jsonb_to_recordset(%s) as (%s)) with ordinality k (%s, pgstream_place)',
    keys,
    string_agg(
      format('%I %s', name, format_type(type, -1))
        || coalesce(' collate ' || nullif(attcollation, 0)::regcollation, ''),
      ', '),
    string_agg(quote_ident(name), ', '))
  from pgstream.key_columns(target) join pgstream.columns(target) on attname = name
$$;

-- The places, from 1, of the keys that meet a condition. One from before a change of type may fit no row.
create or replace function pgstream.keys_where(target oid, keys jsonb, condition text) returns bigint[]
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  -- In one snapshot, so that the types are those that were checked.
  source text := case when pgstream.has_plain_key_types(target) then pgstream.keys_as_rows(target, '$1') end;
  places bigint[];
begin
  if source is null then
    raise exception 'the table''s key has changed meanwhile';
  end if;
  execute format('select array(select pgstream_place from %s where %s)', source, condition) into places using keys;
  return places;
exception when data_exception then
  return array(
    select place from jsonb_array_elements(keys) with ordinality k (key, place)
    where case when jsonb_array_length(keys) > 1
      then pgstream.keys_where(target, jsonb_build_array(key), condition) <> '{}' end);
end
$$;

-- A scope as a condition on the table "t".
create or replace function pgstream.scope_condition(target oid, scope jsonb) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  keys jsonb := scope -> 'keys';
  valid bigint[];
begin
  if scope ? 'notices' and pgstream.has_plain_key_types(target) then
    return (
      select coalesce('(' || string_agg(distinct coalesce(bound, 'true'), ' or ') || ')', 'false')
      from pgstream.notices n join pgstream.subscriptions s on s.id = subscription_id
      where s.relid = target and scope -> 'notices' ? n.id::text);
  elsif keys is null or pgstream.key_index(target) is null then
    return 'true';
  elsif pgstream.has_plain_key_types(target) then
    valid := pgstream.keys_where(target, keys, 'true');
    if cardinality(valid) < jsonb_array_length(keys) then
      keys := (select coalesce(jsonb_agg(keys -> (place::int - 1)), '[]') from unnest(valid) place);
    end if;
  end if;
  return (
    select format(
      '(%s) in (select %s from %s)', string_agg(format('t.%I', name), ', '), string_agg(format('k.%I', name), ', '),
      pgstream.keys_as_rows(target, quote_literal(keys)))
    from pgstream.key_columns(target));
end
$$;

-- The places, from 1, of the keys whose rows would be in the partitions that the notices name. It reads no row.
create or replace function pgstream.keys_in_scope(target oid, scope jsonb, keys jsonb) returns setof bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return query select unnest(pgstream.keys_where(target, keys, pgstream.scope_condition(target, scope - 'keys')));
end
$$;
