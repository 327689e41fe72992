-- What verify and dead-letters ask of Postgres. They run with the job's role.

-- Why the latest records of a subscription's topics may differ from its table; null if they must equal it.
create or replace function pgstream.verify_obstacle(s pgstream.subscriptions, p pgstream.plans) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  with alike as (
    select operation from pgstream.subscriptions o
    where (o.stream_id, o.key, o.relid) = (s.stream_id, s.key, s.relid)
      and o.enabled
      and (o.when_clause, o.column_names, o.exclude_columns, o.reveal_columns, pgstream.with_salts(o, o.column_masks),
          o.metadata, o.metadata_extensions, o.payload_expression, o.format)
        is not distinct from (s.when_clause, s.column_names, s.exclude_columns, s.reveal_columns,
          pgstream.with_salts(s, s.column_masks), s.metadata, s.metadata_extensions, s.payload_expression, s.format)),
  deciding as (
    select e from jsonb_array_elements(p.expressions) e
    where e ->> 'field' in ('when_clause', 'payload_expression')
      or e ->> 'field' = 'metadata_extensions' and e -> 'path' ->> 0 in ('topic', 'key'))
  select 'it sends no events: ' || p.reason where p.capture = 'none'
  union all
  select 'DDL has broken it' where p.broken
  union all
  select 'it does not send all of INSERT, UPDATE and DELETE alike'
  where not exists (select from alike where operation = 'ALL')
    and (select count(*) from alike where operation <> 'TRUNCATE') < 3
  union all
  select format('its %s %s, so it may have said otherwise when the row was written', e ->> 'label', e ->> 'obstacle')
  from deciding
  where e ? 'obstacle'
  -- In coalesce(new.c, old.c), the old row only stands in for the new one that a DELETE lacks.
  union all
  select format('its %s depends on the change, and not only on the row', e ->> 'label')
  from deciding
  where e -> 'reads_operation' = 'true'
    or e -> 'reads_of_old' <> '[]'
      and regexp_replace(e ->> 'sql', E'COALESCE\\(\\(new\\)\\.([^,]+), \\(old\\)\\.\\1\\)', '', 'g') ~ E'\\mold\\M'
  union all
  select 'its records do not say whether a row was deleted. The format row does'
  where not pgstream.is_upsert(s) and s.payload_expression is not null
  union all
  select 'its key is not the row''s own, so one row''s event can hide another''s. The format row does not'
  where not pgstream.is_upsert(s) and 'key' in (select pgstream.metadata_keys(s))
  limit 1
$$;

create or replace function pgstream.routes_by_row(p pgstream.plans) returns boolean
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select exists (
    select from jsonb_array_elements(p.expressions) e
    where e @> '{"field": "metadata_extensions", "path": ["topic"]}'
      and (e ?| '{obstacle,broken}' or not e @> '{"reads_operation": false}' or e -> 'reads' <> '[]'))
$$;

-- The topic that the subscription names, or computes from its table's name alone. If that fails, its
-- events are dead letters, and this is '', which no topic is.
create or replace function pgstream.fixed_topic(s pgstream.subscriptions, p pgstream.plans) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  computed text := jsonb_path_query_first(
    p.expressions, '$[*] ? (@.field == "metadata_extensions" && @.path[0] == "topic").sql') #>> '{}';
begin
  if computed is null or pgstream.routes_by_row(p) then
    return s.metadata ->> 'topic';
  end if;
  return pgstream.ask_as_owner(s.relid, format(
    'select %s #>> ''{}'' from (select %L::text tg_table_name, %L::text tg_table_schema) pgstream_expression',
    computed, s.table_name, s.schema_name));
exception when others then
  return '';
end
$$;

-- A key's subscriptions, one for each table, as verify and dead-letters need to know them.
create or replace function pgstream.describe_subscriptions(stream bigint, wanted text) returns setof jsonb
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return query
    select distinct on (s.relid) jsonb_build_object(
      'id', s.id,
      'key', s.key,
      'oid', s.relid::oid::bigint,
      'schema', s.schema_name,
      'table', s.table_name,
      'format', s.format,
      'topic', pgstream.fixed_topic(s, p),
      'has_own_key', 'key' in (select pgstream.metadata_keys(s)),
      'former_name', p.former_schema || '.' || p.former_table,
      'sends', p.capture <> 'none',
      'obstacle', pgstream.verify_obstacle(s, p),
      'sends_deletes', exists (
        select from pgstream.subscriptions o
        where (o.stream_id, o.key, o.relid) = (s.stream_id, s.key, s.relid)
          and o.enabled
          and o.operation in ('ALL', 'DELETE')),
      'keeps_identity', s.replica_identity = 'keep',
      'has_filter', p.expressions @> '[{"field": "when_clause"}]',
      'has_payload_expression', s.payload_expression is not null,
      'routes_by_row', pgstream.routes_by_row(p),
      'extensions', array(
        select e -> 'path' -> 0 from jsonb_array_elements(p.expressions) e where e ->> 'field' = 'payload_extensions'),
      'secrets', array(select jsonb_object_keys(pgstream.hidden(s.relid, p.secrets))),
      'from_log', p.capture = 'wal',
      'edits', p.edits)
    from pgstream.subscriptions s
    join pgstream.plans p on p.subscription_id = s.id
    where s.stream_id = stream and s.key = wanted and pgstream.qualified_name(s.relid) is not null
    order by s.relid, array_position('{ALL,INSERT,UPDATE,DELETE,TRUNCATE}', s.operation);
end
$$;

-- Every subscription of the database. "topic" is set for one that writes no envelope and has a fixed topic.
create or replace function pgstream.neighbours()
returns table (id uuid, stream_id bigint, key text, relid oid, name text, is_row boolean, topic text)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select s.id, s.stream_id, pgstream.readable(s.key), s.relid, pgstream.readable(s.schema_name || '.' || s.table_name),
    is_bare,
    case when is_bare and pgstream.qualified_name(s.relid) is not null and not pgstream.routes_by_row(p)
      then coalesce(pgstream.fixed_topic(s, p), t.topic) end
  from pgstream.subscriptions s
  join pgstream.plans p on p.subscription_id = s.id
  join pgstream.streams t on t.id = s.stream_id,
    lateral (select pgstream.is_upsert(s) or s.payload_expression is not null) b (is_bare)
$$;

create or replace function pgstream.topics_of_keyed_manual_events() returns setof text
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select coalesce(m.topic, t.topic)
  from pgstream.streams t
  join (
    select stream_id, metadata ->> 'topic'
    from pgstream.events
    where subscription is null and metadata ->> 'key' is not null
    union
    select stream_id, nullif(topic, '') from pgstream.manual_topics
  ) m (stream, topic)
    on stream = t.id
$$;

-- A repair is a backfill that sends only the given keys. Returns its id; null if one is running.
create or replace function pgstream.start_repair(subscription uuid, keys bytea) returns uuid
language sql security definer set search_path = pg_catalog, pg_temp as $$
  delete from pgstream.repairs r using pgstream.backfill_jobs b where b.id = r.id and state <> 'running';
  with started as (
    insert into pgstream.backfill_jobs (
      stream_id, key, schema_name, table_name, subscription_id, rows_estimated, is_repair)
    select stream_id, key, schema_name, table_name, id, pgstream.estimate_rows(relid), true
    from pgstream.subscriptions
    where id = subscription
    on conflict do nothing
    returning id)
  insert into pgstream.repairs select id, keys from started returning id;
$$;

-- Not declared stable, since grants.sql gives stable routines to readers, and only the job may see the keys.
create or replace function pgstream.repair_keys(backfill uuid) returns bytea
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select keys from pgstream.repairs where id = backfill
$$;

create or replace function pgstream.backfill_totals(
  ids uuid[], out rows_read numeric, out rows_estimated numeric, out running boolean, out problem text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select sum(b.rows_read), sum(b.rows_estimated), bool_or(state = 'running'), min(error)
  from pgstream.backfill_jobs b
  where id = any (ids)
$$;

create or replace function pgstream.closed_letters_of(letters_topic text) returns table (id text, letter_millis bigint)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select id, letter_millis from pgstream.closed_letters where topic = letters_topic
$$;

-- The key that the job signs its dead letters with, and the time before which it did not.
create or replace function pgstream.letter_key(stream bigint, out key bytea, out since timestamptz)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select sha256(key || '\x03'::bytea), (select signs_letters_since from pgstream.streams where id = stream)
  from pgstream.secret_key
$$;

-- Deletes the record of closed letters that Kafka no longer has.
create or replace function pgstream.forget_letters(letters_topic text, before_millis bigint) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  delete from pgstream.closed_letters where topic = letters_topic and letter_millis < before_millis
$$;

-- Closes a letter, and with that stores its change or manual event, if it has one, to be sent. Returns false
-- if it was closed already.
create or replace function pgstream.close_letter(
  stream bigint, letters_topic text, letter text, millis bigint, event json)
returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  insert into pgstream.closed_letters as c values (letters_topic, letter, millis)
  on conflict (topic, id) do update set letter_millis = millis where c.letter_millis < millis;
  if not found then
    return false;
  end if;
  insert into pgstream.events (stream_id, payload, metadata, subscription, source_table, operation, is_copy)
  select stream, coalesce(payload, 'null'), metadata, subscription, source_table, operation, true
  from json_populate_record(null::pgstream.events, event) where event is not null;
  return true;
end
$$;

-- The manual events with these ids, as they are stored now.
create or replace function pgstream.manual_events(stream bigint, ids uuid[])
returns table (id uuid, payload jsonb, metadata jsonb)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select id, payload, metadata
  from pgstream.events
  where stream_id = stream and id = any (ids) and subscription is null and not is_copy
$$;

-- Gives an envelope's "new" or "old" the table's row type. What the envelope lacks or has masked
-- comes from the row as it is now, for the expressions alone.
create or replace function pgstream.row_from_letter(
  target oid, side text, secrets text[], reads text[], may_read boolean)
returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.render($code$
      {{side:I}} := null;
      if pgstream_input.letter -> {{side:L}} <> 'null' then declare pgstream_now record; begin
        {{side:I}} := jsonb_populate_record({{side:I}}, (pgstream_input.letter -> 'key') - {{secrets:L}}::text[]);
        select (t.*)::{{row_type}} as whole into pgstream_now from {{current_row}};
        if found then
          {{side:I}} := pgstream_now.whole;
        elsif not ((pgstream_input.letter -> {{side:L}}) || (pgstream_input.letter -> 'key')) - {{secrets:L}}::text[]
            ?& {{reads:L}}::text[] then
          raise 'an expression reads a column that is not known';
        end if;
        if (pgstream_input.letter -> {{side:L}}) - {{columns:L}}::text[] <> '{}' then
          raise 'a column has been renamed or dropped since';
        end if;
        {{side:I}} := jsonb_populate_record({{side:I}}, (pgstream_input.letter -> {{side:L}}) - {{secrets:L}}::text[]);
      end; end if;$code$,
    jsonb_build_object(
      'side', side,
      'secrets', secrets::text,
      'row_type', pgstream.qualified_name(target),
      'current_row', coalesce(
        (select pgstream.rows_of(target) || ' t where '
           || string_agg(format('t.%1$I = (pgstream_letter.%2$I).%1$I', k, side), ' and ')
         from unnest(pgstream.primary_key(target)) k
         where may_read),
        format('unnest(null::%s[]) t', pgstream.qualified_name(target))),
      'reads', coalesce(reads, names)::text,
      'columns', names::text))
  from (select array_agg(attname::text) from pgstream.columns(target)) c (names)
$$;

-- Takes envelopes through the subscription as it is now, as the table's owner. Each has "tg_op",
-- "new", "old" and the fields of its "key". The result is that of evaluation_code.
create or replace function pgstream.evaluate_letters(subscription uuid, operation text, letters jsonb) returns jsonb
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
  s pgstream.subscriptions := (
    select o
    from pgstream.subscriptions o
    join pgstream.subscriptions given using (stream_id, key, relid)
    where given.id = $1 and o.operation in ($2, case when $2 <> 'TRUNCATE' then 'ALL' end) and o.enabled
    order by o.operation desc limit 1);
  p pgstream.plans := (select o from pgstream.plans o where subscription_id = s.id);
  secrets text[] := array(select jsonb_object_keys(pgstream.hidden(s.relid, p.secrets)));
  may_read boolean := has_table_privilege(session_user, s.relid, 'select')
    and not pgstream.is_bound_by_policies(s.relid, quote_ident(session_user)::regrole);
begin
  if s.id is null then
    return '[]';
  end if;
  return pgstream.results_with_hashes(
    pgstream.evaluate_as_owner(s.relid, pgstream.evaluation_code(
      s, p,
      format('select letter from jsonb_array_elements(%L) letter', letters),
      concat(
        format('tg_op := %L;', $2),
        pgstream.row_from_letter(s.relid, 'new', secrets, p.columns, may_read),
        pgstream.row_from_letter(s.relid, 'old', secrets, p.columns, may_read)),
      jsonb_array_length(letters))),
    s.relid);
end
$$;
