-- What the command dead-letters asks of Postgres. It runs with the job's role.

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
         from unnest(pgstream.table_key(target)) k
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
