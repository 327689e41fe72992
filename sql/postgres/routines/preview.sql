-- Works out events outside of any write, by the code that trigger capture would run: for a preview,
-- and for a dead letter that is sent again.

-- Runs a block that evaluation_code has made, with the caller's rights, and returns its results.
create or replace function pgstream.evaluate(code text) returns jsonb
language plpgsql as $$
declare
  results jsonb;
begin
  execute code;
  results := pg_catalog.current_setting('pgstream.evaluated');
  perform pg_catalog.set_config('pgstream.evaluated', '', true);
  return results;
end
$$;
do $$ begin execute 'alter function pgstream.evaluate(text) ' || pgstream.capture_settings(); end $$;

-- A block that goes through the rows of a query, and leaves a list of the events that they give.
-- For each, as pgstream_input, the statements in "setup" set new, old and tg_op. An event has that
-- input's place in the query as "input", and "error" says why an input could not be set up.
create or replace function pgstream.evaluation_code(s pgstream.subscriptions, p pgstream.plans, query text, setup text, most bigint) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format('do %L', format($code$#variable_conflict use_column
<<pgstream_letter>> declare
  new %1$s; old %1$s; tg_op text := 'INSERT'; tg_relid oid := %2$s;
  pgstream_input record; pgstream_place bigint := 0; pgstream_results jsonb[] := '{}';
begin
  for pgstream_input in %3$s loop
    exit when cardinality(pgstream_results) >= %4$s;
    pgstream_place := pgstream_place + 1;
    begin
      %5$s
    exception when others then
      pgstream_results := pgstream_results || jsonb_build_object('input', pgstream_place, 'error', sqlstate);
      continue;
    end;
    %6$s;
  end loop;
  perform set_config('pgstream.evaluated', to_jsonb(pgstream_results)::text, true);
end$code$, pgstream.qualified_name(s.relid), s.relid::oid, query, most, setup,
    substr(pgstream.capture_body(quote_literal(s.table_name), quote_literal(s.schema_name),
      pgstream.subscription_code(s, p, pgstream.row_code(s.relid, s.search_path)),
      $code$if pgstream_events <> '{}' then
    pgstream_results := pgstream_results || jsonb_build_object('input', pgstream_place, 'event', pgstream_events[1]);
  end if;$code$), length('#variable_conflict use_column') + 1)))
$$;

-- An object as Kafka's keys have it: its fields in their order, and no space between tokens.
create or replace function pgstream.compact(value text) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select regexp_replace(value, E'("(?:[^"\\\\]|\\\\.)*")|\\s+', E'\\1', 'g')
$$;

create or replace function pgstream.routing_text(value jsonb) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select case when jsonb_typeof(value) in ('string', 'null') then value #>> '{}' else pgstream.compact(value::text) end
$$;

-- For whoever may read the subscriptions.
create or replace view pgstream.previewable with (security_barrier) as
select s as subscription, p as plan, t.topic, t.name
from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id join pgstream.streams t on t.id = s.stream_id
where has_table_privilege('pgstream.subscriptions', 'select');

-- What up to so many existing rows would give, as a backfill sends them. A dead letter has no topic.
create or replace function pgstream.preview(subscription_key text, max_rows integer default 10, stream_id bigint default null)
returns table (topic text, key text, headers jsonb, value jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
  streams bigint[] := array(
    select distinct s.stream_id from pgstream.subscriptions s where s.key = $1 and s.relid is not null and s.stream_id = coalesce($3, s.stream_id));
  left_to_show bigint := max_rows;
  one record;
  s pgstream.subscriptions;
  stored text;
  e pgstream.events;
begin
  if cardinality(streams) = 0 then
    perform pgstream.refuse($1, 'there is none with this key.' || pgstream.suggestion(coalesce($1, ''), array(select s.key from pgstream.subscriptions s)));
  elsif cardinality(streams) > 1 then
    perform pgstream.refuse($1, format('the streams %s all have this key. Name one: pgstream.preview(%L, 10, %s).', streams, $1, streams[1]));
  elsif max_rows is null or max_rows not between 0 and 10000 then
    perform pgstream.refuse($1, 'a preview has 0 to 10000 rows.');
  end if;
  for one in
    select distinct on ((subscription).relid) * from pgstream.previewable
    where (subscription).key = $1 and (subscription).stream_id = streams[1] and (subscription).relid is not null
    order by (subscription).relid, array_position('{ALL,INSERT,UPDATE,DELETE,TRUNCATE}', (subscription).operation)
  loop
    exit when left_to_show = 0;
    s := one.subscription;
    s.operation := 'INSERT';
    if s.format = 'debezium' then
      raise notice 'Subscription "%": the job adds Debezium''s "source" and times, and encodes values by its options. Here they are as Postgres has them.', s.key;
    end if;
    for stored in
      select result ->> 'event' from jsonb_array_elements(pgstream.evaluate(pgstream.evaluation_code(s, one.plan,
        format('select (t.*)::%s as found from %s t', pgstream.qualified_name(s.relid), pgstream.rows_of(s.relid)), 'new := pgstream_input.found;', left_to_show))) result
    loop
      e := json_populate_record(null::pgstream.events, stored::json);
      if (e.metadata ->> 'topic') collate "C" !~ '^(?!__|[.][.]?$)[A-Za-z0-9._-]{1,249}$' then
        e.failure := coalesce(e.failure, 'its topic''s name is illegal');
      end if;
      topic := case when e.failure is null then coalesce(e.metadata ->> 'topic', case
        when s.format = 'debezium' then regexp_replace(concat_ws('.', one.name, s.schema_name, s.table_name), '[^A-Za-z0-9._-]', '_', 'g') else one.topic end) end;
      key := coalesce(pgstream.routing_text(e.metadata -> 'key'), pgstream.compact(e.row_key::text));
      headers := coalesce((
        select jsonb_object_agg(h.key, pgstream.routing_text(h.value))
        from jsonb_each(case when jsonb_typeof(e.metadata -> 'headers') = 'object' then e.metadata -> 'headers' end) h), '{}');
      value := case
        when e.failure is not null then jsonb_build_object('reason', e.failure, 'payload', e.payload)
        when s.format = 'debezium' then jsonb_build_object('before', null, 'after', e.payload -> 'new', 'op', 'r')
        else coalesce(e.payload, 'null') end;
      left_to_show := left_to_show - 1;
      return next;
    end loop;
  end loop;
end
$$;
