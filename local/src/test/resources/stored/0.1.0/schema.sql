--
-- PostgreSQL database dump
--



SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: pgstream; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA pgstream;


--
-- Name: mood; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.mood AS ENUM (
    'ok'
);


--
-- Name: adopt_events(bigint); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.adopt_events(stream bigint) RETURNS void
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  with restored as (
    select max(age(xmin)) ago from pg_depend where classid = 'pg_class'::regclass and objid = 'pgstream.events'::regclass)
  update pgstream.events e
  set xid = case when pg_visible_in_snapshot(e.xid, s.delivered_snapshot)
    and age(e.xid::xid) not between 0 and restored.ago then '0' else pg_current_xact_id() end
  from pgstream.streams s, restored
  where s.id = stream and e.stream_id = stream and s.cluster <> (select system_identifier from pg_control_system());
  update pgstream.streams set cluster = default, delivered_snapshot = default, next_snapshot = default
  where id = stream and cluster <> (pg_control_system()).system_identifier;
$$;


--
-- Name: apply_subscriptions(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.apply_subscriptions() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: attach_triggers(oid, text, text[], text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.attach_triggers(target oid, prefix text, operations text[], level text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: backfill(text, bigint, integer); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.backfill(key text, stream_id bigint DEFAULT NULL::bigint, rows_per_second integer DEFAULT NULL::integer) RETURNS SETOF uuid
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: base_type(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.base_type(type_id oid) RETURNS oid
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
begin
  return (select case when typtype = 'd' then pgstream.base_type(typbasetype) else oid end from pg_type where oid = type_id);
end
$$;


--
-- Name: call_obstacle(jsonb, oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.call_obstacle(node jsonb, function_id oid) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
declare
  p pg_proc := (select f from pg_proc f where oid = function_id);
  called text := pgstream.signature(function_id);
  shown text := coalesce(
    (select format('the operator %s on %s', oprname, oprright::regtype) from pg_operator where oprcode = function_id and node ? 'opfuncid' limit 1),
    format('the function %s', function_id::regprocedure));
  known record;
  argument_types oid[] := array(select pgstream.node_type(a) from jsonb_array_elements(nullif(node -> 'args', 'null')) a);
  collation_id oid := node ->> 'inputcollid';
begin
  select * into known from pgstream.known_functions() where called ~ ('^(' || signature || ')$');
  if not found or p.pronamespace <> 'pg_catalog'::regnamespace or function_id >= 16384
      or node -> 'funcvariadic' = 'true' and p.provariadic = '"any"'::regtype then
    return format('uses %s, which only Postgres can evaluate', shown);
  elsif known.argument is not null
      and (pgstream.constant_text(node -> 'args' -> known.argument) ~ ('^(' || known.constant || ')$')) is not true then
    return format('gives %s an argument that only Postgres can evaluate it with', shown);
  elsif p.proname ~ '^(text_|bpchar)(lt|le|gt|ge)$' and (pgstream.collation_traits(collation_id)).by_code_point is not true then
    return 'orders text by a collation other than "C"';
  elsif p.proname ~ '^(lower|upper)$|icn?like$' and (pgstream.collation_traits(collation_id)).by_letter is not true then
    return 'changes letter case by a collation whose rules only Postgres has';
  elsif p.proname ~ 'textanycat|anytextcat' and not (select bool_and(pgstream.is_known_type(t)) from unnest(argument_types) t) then
    return 'joins text with a type that only Postgres can cast';
  elsif p.proname ~ '^(array|record)_(eq|ne|position|remove)$|^array(contain|overlap)' and exists (
      select from jsonb_each(pgstream.describe_types(argument_types)) t
      where value ->> 'kind' not in ('array', 'composite', 'domain', 'enum') and not pgstream.is_known_type(key::oid)
        -- These are equal exactly when their text is.
        and key::regtype not in ('bytea', 'inet', 'cidr', 'macaddr', 'varbit', 'bit', 'oid', 'money', 'tsvector', 'timetz',
                                 'name', 'int4range', 'int8range', 'daterange', 'tsrange', 'tstzrange')) then
    return 'compares values of a type whose equality only Postgres knows';
  elsif p.proname ~ '^record_' and (select count(distinct t) from unnest(argument_types) t) > 1 then
    return 'compares rows of two types';
  end if;
  return null;
end
$_$;


--
-- Name: cancel_backfill(text, bigint); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.cancel_backfill(key text, stream_id bigint DEFAULT NULL::bigint) RETURNS bigint
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  with cancelled as (
    update pgstream.backfill_jobs b set state = 'failed', error = 'it was cancelled.', finished_at = now()
    where b.key = $1 and b.stream_id = coalesce($2, b.stream_id) and state = 'running'
    returning 1)
  select count(*) from cancelled
$_$;


--
-- Name: capture_16937(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.capture_16937() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    SET extra_float_digits TO '1'
    SET bytea_output TO 'hex'
    SET standard_conforming_strings TO 'on'
    SET lc_monetary TO 'C'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$#variable_conflict use_column
declare
  pgstream_table text := tg_table_name; pgstream_schema text := tg_table_schema;
  pgstream_events text[] := '{}'; pgstream_step text; pgstream_failure text; pgstream_key json; pgstream_old_key json;
  pgstream_computed jsonb; pgstream_head jsonb; pgstream_shape jsonb; pgstream_new jsonb; pgstream_old jsonb;
begin
 -- Inside a subquery, an expression names these through the block's label.
 <<pgstream_expression>> declare
  new alias for new; old alias for old; tg_op alias for tg_op;
  tg_table_name alias for pgstream_table; tg_table_schema alias for pgstream_schema;
 begin
  <<pgstream_event>> begin
    exit pgstream_event when 'ALL' <> tg_op and ('ALL' <> 'ALL' or tg_op = 'TRUNCATE');
    pgstream_failure := null;
    begin
      pgstream_computed := '{"payload_extensions": {"more": null}, "metadata_extensions": null}';
      pgstream_step := 'when_clause';
      exit pgstream_event when not (((new).m = 'ok'::public.mood) IS TRUE);
      pgstream_step := 'payload_extensions "more"';
      pgstream_computed := pg_catalog.jsonb_set(pgstream_computed, '{payload_extensions,more}', coalesce(to_jsonb(COALESCE(translate((new).v, 'ö'::text, 'Ö'::text))), 'null'));
    exception when others or assert_failure then
      pgstream_failure := pgstream_step || ': ' || sqlerrm;
      pgstream_computed := '{"payload_extensions": {}, "metadata_extensions": null}';
    end;
    begin
      if pgstream_head is null then
        pgstream_new := pg_catalog.to_jsonb(new);
        pgstream_old := pg_catalog.to_jsonb(old);
        pgstream_shape := NULL;
        if pgstream_shape is not null then
          pgstream_new := pgstream.zulu(pgstream_new, pgstream_shape);
          pgstream_old := pgstream.zulu(pgstream_old, pgstream_shape);
        end if;
        if tg_op <> 'TRUNCATE' then
          pgstream_key := pg_catalog.json_build_object('id', coalesce(pgstream_new, pgstream_old) -> 'id');
        end if;
        if tg_op = 'UPDATE' then
          pgstream_old_key := nullif(pg_catalog.json_build_object('id', pgstream_old -> 'id')::text, pgstream_key::text);
        end if;
        pgstream_head := pg_catalog.jsonb_build_object(
          'tg_op', tg_op, 'tg_table_name', tg_table_name, 'tg_table_schema', tg_table_schema,
          'timestamp', pg_catalog.floor(extract(epoch from pg_catalog.clock_timestamp()) * 1000));
      end if;
      pgstream_events := pgstream_events || pg_catalog.json_build_object(
        'stream_id', 3, 'subscription', 'logged', 'source_table', tg_table_schema || '.' || tg_table_name,
        'operation', tg_op, 'row_key', pgstream_key, 'old_key', pgstream_old_key, 'failure', pgstream_failure, 'metadata', pgstream_computed -> 'metadata_extensions',
        'payload', (pgstream_computed -> 'payload_extensions') || pgstream_head
          || pg_catalog.jsonb_build_object('tg_name', 'logged', 'new', pgstream_new, 'old', pgstream_old))::text;
    exception when others then
      pgstream_events := pgstream_events || pg_catalog.json_build_object(
        'stream_id', 3, 'subscription', 'logged', 'source_table', tg_table_schema || '.' || tg_table_name,
        'failure', 'the row has no jsonb form: ' || sqlerrm, 'payload', pg_catalog.json_build_object('tg_op', tg_op))::text;
    end;
  end;
  <<pgstream_event>> begin
    exit pgstream_event when 'ALL' <> tg_op and ('ALL' <> 'ALL' or tg_op = 'TRUNCATE');
    pgstream_failure := null;
    begin
      pgstream_computed := '{"payload_extensions": {"more": null}, "metadata_extensions": null}';
      pgstream_step := 'payload_extensions "more"';
      pgstream_computed := pg_catalog.jsonb_set(pgstream_computed, '{payload_extensions,more}', coalesce(to_jsonb(COALESCE(CURRENT_USER)), 'null'));
    exception when others or assert_failure then
      pgstream_failure := pgstream_step || ': ' || sqlerrm;
      pgstream_computed := '{"payload_extensions": {}, "metadata_extensions": null}';
    end;
    begin
      if pgstream_head is null then
        pgstream_new := pg_catalog.to_jsonb(new);
        pgstream_old := pg_catalog.to_jsonb(old);
        pgstream_shape := NULL;
        if pgstream_shape is not null then
          pgstream_new := pgstream.zulu(pgstream_new, pgstream_shape);
          pgstream_old := pgstream.zulu(pgstream_old, pgstream_shape);
        end if;
        if tg_op <> 'TRUNCATE' then
          pgstream_key := pg_catalog.json_build_object('id', coalesce(pgstream_new, pgstream_old) -> 'id');
        end if;
        if tg_op = 'UPDATE' then
          pgstream_old_key := nullif(pg_catalog.json_build_object('id', pgstream_old -> 'id')::text, pgstream_key::text);
        end if;
        pgstream_head := pg_catalog.jsonb_build_object(
          'tg_op', tg_op, 'tg_table_name', tg_table_name, 'tg_table_schema', tg_table_schema,
          'timestamp', pg_catalog.floor(extract(epoch from pg_catalog.clock_timestamp()) * 1000));
      end if;
      pgstream_events := pgstream_events || pg_catalog.json_build_object(
        'stream_id', 3, 'subscription', 'triggered', 'source_table', tg_table_schema || '.' || tg_table_name,
        'operation', tg_op, 'row_key', pgstream_key, 'old_key', pgstream_old_key, 'failure', pgstream_failure, 'metadata', pgstream_computed -> 'metadata_extensions',
        'payload', (pgstream_computed -> 'payload_extensions') || pgstream_head
          || pg_catalog.jsonb_build_object('tg_name', 'triggered', 'new', pgstream_new, 'old', pgstream_old))::text;
    exception when others then
      pgstream_events := pgstream_events || pg_catalog.json_build_object(
        'stream_id', 3, 'subscription', 'triggered', 'source_table', tg_table_schema || '.' || tg_table_name,
        'failure', 'the row has no jsonb form: ' || sqlerrm, 'payload', pg_catalog.json_build_object('tg_op', tg_op))::text;
    end;
  end;
 end;
 pgstream_step := pg_catalog.set_config('pgstream.captured', pg_catalog.array_to_string(pgstream_events, E'\x1e'), true);
 return null;
end$$;


--
-- Name: capture_body(text, text, text, text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.capture_body(table_name text, schema_name text, code text, ending text) RETURNS text
    LANGUAGE sql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: capture_settings(name[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.capture_settings(schemas name[]) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select format(
    'set search_path = %s set timezone = ''UTC'' set datestyle = ''ISO, MDY'' set intervalstyle = postgres
     set extra_float_digits = 1 set bytea_output = hex set standard_conforming_strings = on set lc_monetary = %L
     set plan_cache_mode = force_generic_plan',
    pgstream.search_path_of(schemas), (select reset_val from pg_settings where name = 'lc_monetary'))
$$;


--
-- Name: check_backfill(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.check_backfill() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
begin
  perform pgstream.check_owner(key, relid) from pgstream.subscriptions where id in (new.subscription_id, old.subscription_id);
  return new;
end
$$;


--
-- Name: check_choice(text, text, text, text[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.check_choice(subscription_key text, field text, given text, choices text[]) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  chosen text := (select c from unnest(choices) c where lower(c collate "C") = lower(btrim(given) collate "C"));
begin
  if chosen is null then
    perform pgstream.refuse(subscription_key,
      format('%s is %L. Use one of: %s.', field, given, array_to_string(choices, ', ')));
  end if;
  return chosen;
end
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: subscriptions; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.subscriptions (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    key text NOT NULL,
    stream_id bigint NOT NULL,
    operation text NOT NULL,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    when_clause text,
    column_names text[],
    metadata jsonb,
    payload_extensions jsonb DEFAULT '[]'::jsonb,
    metadata_extensions jsonb DEFAULT '[]'::jsonb,
    format text DEFAULT 'pgstream'::text NOT NULL,
    capture text DEFAULT 'auto'::text NOT NULL,
    relid regclass,
    search_path name[]
);


--
-- Name: check_metadata(pgstream.subscriptions); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.check_metadata(s pgstream.subscriptions) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
declare
  topic jsonb := nullif(s.metadata -> 'topic', 'null');
  headers jsonb := nullif(s.metadata -> 'headers', 'null');
begin
  if jsonb_typeof(s.metadata) not in ('object', 'null') then
    perform pgstream.refuse(s.key, 'metadata must be a JSON object, such as {"topic": "orders"}.');
  elsif jsonb_typeof(topic) <> 'string' or topic #>> '{}' collate "C" !~ '^[A-Za-z0-9._-]{1,249}$'
      or topic #>> '{}' in ('.', '..') or starts_with(topic #>> '{}', '__') then
    perform pgstream.refuse(s.key, format(
      '%s is not a legal topic name. Use 1 to 249 letters, digits, ".", "_" and "-", not starting with "__".', topic));
  elsif jsonb_typeof(headers) <> 'object' then
    perform pgstream.refuse(s.key, 'metadata.headers must be a JSON object, such as {"source": "shop"}.');
  elsif headers ?| array['pgstream-id', 'pgstream-backfill'] then
    perform pgstream.refuse(s.key, 'pgstream sets the headers pgstream-id and pgstream-backfill. Choose another name.');
  end if;
end
$_$;


--
-- Name: check_owner(text, oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.check_owner(subscription_key text, target oid) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  owner regrole := (select relowner from pg_class where oid = target);
begin
  if not pg_has_role(owner, 'usage') then
    raise exception 'Subscription "%": only the owner of % may subscribe it or change its subscriptions. Write it as %.',
      subscription_key, pgstream.qualified_name(target), owner using errcode = 'insufficient_privilege';
  end if;
end
$$;


--
-- Name: check_subscription(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.check_subscription() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
begin
  if tg_op <> 'INSERT' then
    perform pgstream.check_owner(old.key, old.relid);
  end if;
  if tg_op = 'DELETE' then
    return old;
  end if;
  if tg_op = 'UPDATE' and new.relid is null and old.relid is not null and pgstream.qualified_name(old.relid) is null then
    -- The table was dropped. The row stays, to say so, until it is written again or deleted.
    old.relid := null;
    return old;
  elsif tg_op = 'UPDATE' and old.relid is null and (new.schema_name, new.table_name) = (old.schema_name, old.table_name)
      and not exists (select from pg_tables where schemaname = new.schema_name and tablename = new.table_name) then
    new.relid := null;
    return new;
  end if;

  if coalesce(new.key, '') = '' then
    perform pgstream.refuse('', 'key is empty. Give it a name; events carry it as tg_name.');
  elsif new.stream_id is null or new.schema_name is null or new.table_name is null then
    perform pgstream.refuse(new.key, 'stream_id, schema_name and table_name are all required.');
  elsif not exists (select from pg_publication where pubname = 'pgstream_' || new.stream_id) then
    perform pgstream.refuse(new.key, format(
      'stream %s is not installed. Run "pgstream install" with that stream.id first.', new.stream_id));
  elsif array_position(array(select unnest(new.column_names)), null) is not null or array_ndims(new.column_names) > 1 then
    perform pgstream.refuse(new.key, 'column_names must be a flat list of names, or null for all columns.');
  end if;
  new.operation := pgstream.check_choice(new.key, 'operation', new.operation, '{INSERT,UPDATE,DELETE,TRUNCATE,ALL}');
  new.format := pgstream.check_choice(new.key, 'format', coalesce(new.format, 'pgstream'), '{pgstream,debezium}');
  new.capture := pgstream.check_choice(new.key, 'capture', coalesce(new.capture, 'auto'), '{auto,wal,trigger}');
  if new.format = 'debezium' and new.payload_extensions not in ('[]', 'null') then
    perform pgstream.refuse(new.key, 'Debezium''s envelope has no place for payload_extensions. Compute a header instead.');
  end if;
  new.relid := pgstream.find_table(new);
  perform pgstream.check_owner(new.key, new.relid);
  perform pgstream.check_metadata(new);
  if tg_op = 'UPDATE' and (new.when_clause, new.payload_extensions, new.metadata_extensions)
      is not distinct from (old.when_clause, old.payload_extensions, old.metadata_extensions) then
    new.search_path := old.search_path;
  end if;
  return new;
end
$$;


--
-- Name: check_topic(pgstream.subscriptions, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.check_topic(s pgstream.subscriptions, compiled jsonb) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
begin
  if (select typcategory in ('N', 'B', 'A', 'C') from pg_type where oid = (compiled ->> 'type')::oid) then
    perform pgstream.refuse(s.key, 'metadata_extensions "topic" must be text. Cast it: (...)::text.');
  end if;
  s.metadata := jsonb_build_object('topic', pgstream.constant_text(compiled -> 'tree'));
  perform pgstream.check_metadata(s);
end
$$;


--
-- Name: chunk_source(uuid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.chunk_source(backfill uuid, OUT query text, OUT schema_name text, OUT table_name text, OUT definition jsonb) RETURNS record
    LANGUAGE plpgsql
    AS $_$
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
$_$;


--
-- Name: clean_events(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.clean_events() RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  expired constant text := 'exists (select from pgstream.streams s where s.id = e.stream_id and s.cluster = (select system_identifier from pg_control_system())
    and e.created_at < now() - s.retention and pg_visible_in_snapshot(e.xid, s.delivered_snapshot))';
  today int := floor(date_part('epoch', clock_timestamp()) / 86400)::bigint % 32;
  part text;
  oldest_expired boolean;
  young boolean;
  kept boolean;
begin
  for part in select format('pgstream.events_%s', day) from generate_series(0, 31) day where day not in (today, (today + 1) % 32) loop
    -- The first row is among the oldest, so a partition that is still young is not scanned.
    execute format('select e.created_at < now() - (select min(retention) from pgstream.streams) from %s e limit 1', part) into oldest_expired;
    continue when oldest_expired is not true;
    begin
      execute format('select bool_or(e.created_at >= now() - (select max(retention) from pgstream.streams) and e.created_at < now()), bool_or(not %s) from %s e', expired, part)
      into young, kept;
      if not kept then
        execute format('lock table %s in access exclusive mode nowait', part);
        execute format('select exists (select from %s e where not %s)', part, expired) into kept;
      end if;
      -- Deleting is slower, so it is only for a partition that waiting will not free.
      if not kept then
        execute format('truncate %s', part);
      elsif not young then
        execute format('delete from %s e where %s', part, expired);
      end if;
    exception when lock_not_available then
      null; -- The next round tries again.
    end;
  end loop;
end
$$;


--
-- Name: collation_traits(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.collation_traits(collation_id oid, OUT by_code_point boolean, OUT by_letter boolean) RETURNS record
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select provider = 'b' or provider = 'c' and locale in ('C', 'POSIX'),
         provider = 'c' or provider = 'b' and builtin in ('C', 'C.UTF-8')
  from (
    select coalesce(to_jsonb(d) ->> 'datlocprovider', 'c'), datcollate::text, to_jsonb(d) ->> 'datlocale'
    from pg_database d where datname = current_database() and collation_id = 100
    union all
    select collprovider::text, collcollate::text, to_jsonb(c) ->> 'colllocale'
    from pg_collation c where oid = collation_id and collation_id <> 100
  ) traits (provider, locale, builtin)
$$;


--
-- Name: column_obstacle(oid, text[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.column_obstacle(target oid, names text[]) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  select format('column "%s" is generated, and the log lacks such columns before Postgres 18', attname)
  from pgstream.columns(target)
  where (names is null or attname = any (names))
    and attgenerated <> '' and current_setting('server_version_num')::int < 180000
  union all
  select format('the type of column "%s" has its own cast to json, which only Postgres can run', attname)
  from pgstream.columns(target)
  where (names is null or attname = any (names))
    and atttypid >= 16384 and pgstream.describe_types(array[atttypid]) @? '$.*.kind ? (@ == "cast")'
  limit 1
$_$;


--
-- Name: column_types(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.column_types(target oid) RETURNS jsonb
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select pgstream.describe_types(array(select distinct atttypid from pgstream.columns(target)))
$$;


--
-- Name: columns(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.columns(target oid) RETURNS SETOF pg_attribute
    LANGUAGE sql STABLE ROWS 20
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select * from pg_attribute where attrelid = target and attnum > 0 and not attisdropped order by attnum
$$;


--
-- Name: compile(pgstream.subscriptions, boolean, text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.compile(s pgstream.subscriptions, is_filter boolean, source text) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  parsed record;
  depth int;
  result_type oid;
begin
  if length(source) > 10000 then
    raise exception 'it is longer than 10000 characters; move it into a function';
  end if;
  parsed := pgstream.parse(s, is_filter, source);
  depth := (
    select max(level) from (
      select sum(case when brace[1] = '{' then 1 else -1 end) over (order by place) level
      from regexp_matches(parsed.tree, '(?<!\\)[{}]', 'g') with ordinality m (brace, place)) levels);
  -- The wrapping accounts for four levels.
  if depth > 104 then
    raise exception 'it is nested more than 100 deep; move it into a function';
  elsif parsed.tree ~ '^[^(]*:has(Aggs|WindowFuncs) true' then
    raise exception 'it sees one row, so an aggregate or a window function needs a subquery';
  end if;
  result_type := case when is_filter then 'bool'::regtype else substring(parsed.tree from ':coalescetype (\d+)')::oid end;
  return jsonb_build_object('sql', parsed.sql, 'type', result_type::bigint, 'zulu', pgstream.zulu_shape(result_type),
           'depends', array(select distinct m[1]::bigint from regexp_matches(parsed.tree, ':(?:relid|funcid|opfuncid) (\d+)', 'g') m
                            where m[1]::bigint >= 16384))
    || pgstream.for_the_log(s.relid, parsed.tree, is_filter);
end
$$;


--
-- Name: constant_text(jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.constant_text(node jsonb) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select case node ->> 'consttype'
    when '25' then convert_from(substr(bytes, 5), 'UTF8')
    when '16' then (get_byte(bytes, 0) <> 0)::text
    when '23' then (get_byte(bytes, 0) | (get_byte(bytes, 1) << 8) | (get_byte(bytes, 2) << 16) | (get_byte(bytes, 3) << 24))::text
  end
  from (
    select string_agg(set_byte('\x00'::bytea, 0, b::int & 255), '' order by place)
    from unnest(string_to_array(node ->> 'constvalue', ' ')) with ordinality u (b, place)
  ) datum (bytes)
$$;


--
-- Name: definition(bigint, oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.definition(stream bigint, target oid) RETURNS jsonb
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  select jsonb_build_object(
    'version', 1,
    'key', pgstream.primary_key(target),
    'required', pgstream.required_columns(target),
    'types', pgstream.describe_types(array(
      select atttypid from pgstream.columns(target)
      union
      select t::text::oid
      from pgstream.subscriptions o join pgstream.plans q on q.subscription_id = o.id, jsonb_path_query(q.expressions, '$[*].types[*]') t
      where o.stream_id = stream and o.relid = target)),
    'subscriptions', jsonb_agg(jsonb_build_object(
      'id', s.id, 'key', s.key, 'operation', s.operation, 'format', s.format, 'columns', s.column_names, 'metadata', s.metadata,
      'expressions', (select coalesce(jsonb_agg(e - '{sql,zulu,type,types,depends}'::text[] order by place), '[]')
                      from jsonb_array_elements(p.expressions) with ordinality x (e, place))
    ) order by s.key collate "C", s.operation collate "C"))
  from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
  where s.stream_id = stream and s.relid = target and p.capture = 'wal'
$_$;


--
-- Name: describe_types(oid[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.describe_types(roots oid[]) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: digest(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.digest(target oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: drop_unused_captures(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.drop_unused_captures() RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: explain_error(oid, text, text, text, text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.explain_error(target oid, source text, state text, message text, hint text) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  select case
    when missing is not null and missing = any (array(select attname::text from pgstream.columns(target)))
      then format('say which row you mean: new.%1$I or old.%1$I.', missing)
    when missing is not null then pgstream.no_such_column(target, missing)
    when state = '42601' then message || '. Write one expression, as in a WHERE clause.'
    when state = '42804' and message like '%IS TRUE%' then 'it is not true or false. Compare it with something.'
    else message || '.' || coalesce(' ' || nullif(hint, ''), '')
  end
  from (
    select case
      when state = '42703' then substring(message from '^column "([^"]*)" (?:does not exist$|not found in data type)')
      -- Of new.totl, Postgres says only that there is no table "new".
      when state = '42P01' and message ~ '"(new|old)"' then (
        select wanted from regexp_matches(source, '\m(?:new|old)\s*\.\s*(?:"([^"]+)"|(\w+))', 'gi') m, coalesce(m[1], lower(m[2])) wanted
        where wanted not in (select attname::text from pgstream.columns(target)) limit 1)
    end
  ) m (missing)
$_$;


--
-- Name: expression_code(pgstream.subscriptions, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.expression_code(s pgstream.subscriptions, expressions jsonb) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: expressions_of(pgstream.subscriptions); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.expressions_of(s pgstream.subscriptions) RETURNS TABLE(field text, path text[], label text, source text)
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
declare
  list jsonb;
  entry jsonb;
  seen text[];
  dotted text;
  rival text;
begin
  if s.when_clause ~ '\S' then
    return query values ('when_clause', '{}'::text[], 'when_clause', s.when_clause);
  end if;
  for field, list in values ('metadata_extensions', s.metadata_extensions), ('payload_extensions', s.payload_extensions) loop
    continue when list is null or list = 'null';
    seen := '{}';
    if jsonb_typeof(list) <> 'array' or jsonb_array_length(list) > 200 then
      perform pgstream.refuse(s.key, format(
        '%s must be a list of at most 200 entries such as {"json_path": "a.b", "expression": "new.id"}.', field));
    end if;
    for entry in select jsonb_array_elements(list) loop
      if jsonb_typeof(entry -> 'json_path') is distinct from 'string' or jsonb_typeof(entry -> 'expression') is distinct from 'string' then
        perform pgstream.refuse(s.key, format('%s has the entry %s. Give it the strings "json_path" and "expression".', field, entry));
      end if;
      dotted := entry ->> 'json_path';
      path := string_to_array(dotted, '.');
      label := format('%s "%s"', field, dotted);
      source := entry ->> 'expression';
      rival := (select p from unnest(seen) p where starts_with(p || '.', dotted || '.') or starts_with(dotted, p || '.') limit 1);
      if cardinality(path) not between 1 and 32 or '' = any (path) then
        perform pgstream.refuse(s.key, label || ' must be 1 to 32 names with dots between them.');
      elsif rival is not null then
        perform pgstream.refuse(s.key, format('%s collides with "%s". Rename one of them.', label, rival));
      elsif field = 'payload_extensions'
          and path[1] in ('tg_name', 'tg_op', 'tg_table_name', 'tg_table_schema', 'timestamp', 'new', 'old') then
        perform pgstream.refuse(s.key, format('%s collides with the envelope''s own field "%s". Choose another name.', label, path[1]));
      elsif field = 'metadata_extensions' and (dotted like 'topic.%' or dotted ~ '^headers\.pgstream-(id|backfill)(\.|$)') then
        perform pgstream.refuse(s.key, label || ' cannot be set. A topic is one name, and pgstream sets its own headers.');
      end if;
      seen := seen || dotted;
      return next;
    end loop;
  end loop;
end
$_$;


--
-- Name: family(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.family(target oid) RETURNS SETOF oid
    LANGUAGE sql STABLE ROWS 2
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select target union select relid::oid from pg_partition_tree(target)
$$;


--
-- Name: find_table(pgstream.subscriptions); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.find_table(s pgstream.subscriptions) RETURNS oid
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  schema_id oid := (select oid from pg_namespace where nspname::text = s.schema_name);
  c pg_class;
begin
  if schema_id is null then
    perform pgstream.refuse(s.key, format('there is no schema "%s".', s.schema_name)
      || pgstream.suggestion(s.schema_name, array(select nspname::text from pg_namespace)));
  end if;
  select * into c from pg_class where relnamespace = schema_id and relname = s.table_name;
  if c.oid is null then
    perform pgstream.refuse(s.key, format('schema "%s" has no table "%s".', s.schema_name, s.table_name)
      || pgstream.suggestion(s.table_name,
           array(select relname::text from pg_class where relnamespace = schema_id and relkind in ('r', 'p'))));
  elsif c.relkind not in ('r', 'p') or c.relpersistence = 't' or c.oid < 16384 or s.schema_name = 'pgstream' then
    perform pgstream.refuse(s.key, format(
      '%s is not an ordinary or partitioned table of the application. Subscribe the table that holds the rows.',
      pgstream.qualified_name(c.oid)));
  end if;
  return c.oid;
end
$$;


--
-- Name: follow_ddl(oid[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.follow_ddl(targets oid[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select pgstream.refresh(array(
    select relid::oid from pgstream.tables
    where case when targets is null or relid = any (targets) then digest is distinct from pgstream.digest(relid) end
    -- Any DDL may have brought back what a broken expression needs.
    union select s.relid::oid from pgstream.plans p join pgstream.subscriptions s on s.id = p.subscription_id where p.broken
  ), null)
$$;


--
-- Name: follow_rename(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.follow_rename(target oid) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: for_the_log(oid, text, boolean); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.for_the_log(target oid, query text, is_filter boolean) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
declare
  row_type oid := (select reltype from pg_class where oid = target);
  body text := substring(query from ':targetList \(\{TARGETENTRY :expr (.*) :resno 1 ');
  stranger text := (
    select m[1] from regexp_matches(body, '\{(\w+)', 'g') m
    where m[1] not in ('CONST', 'PARAM', 'FIELDSELECT', 'FUNCEXPR', 'OPEXPR', 'DISTINCTEXPR', 'NULLIFEXPR', 'SCALARARRAYOPEXPR',
      'BOOLEXPR', 'NULLTEST', 'BOOLEANTEST', 'CASEEXPR', 'CASEWHEN', 'CASETESTEXPR', 'COALESCEEXPR', 'MINMAXEXPR', 'ARRAYEXPR',
      'SUBSCRIPTINGREF', 'COLLATEEXPR', 'RELABELTYPE', 'COERCEVIAIO', 'ARRAYCOERCEEXPR') limit 1);
  obstacle text;
  tree jsonb;
  nodes jsonb[];
  types oid[];
  columns text[];
  casing oid[];
  result jsonb;
begin
  obstacle := case
    when query ~ '\{SUBLINK' then 'has a subquery'
    when stranger = 'SQLVALUEFUNCTION' then 'reads the session''s state or the clock'
    when stranger = 'COERCETODOMAIN' then 'casts to a domain'
    when stranger is not null or body ~ ':reflowerindexpr \(' then 'uses a form that only Postgres can evaluate'
    when getdatabaseencoding() <> 'UTF8' then 'is in a database whose encoding is not UTF8'
    when exists (select from pg_rewrite where ev_class = 'pgstream.byte_order'::regclass and ev_action::text !~ '\[ 1 0 0 0')
      then 'is on a big-endian server'
  end;
  if obstacle is not null then
    return jsonb_build_object('obstacle', obstacle);
  end if;

  tree := pgstream.with_field_names(pgstream.tree_as_json(body) #> case when is_filter then '{}' else '{args,0,args,0}' end::text[]);
  nodes := array(select pgstream.nodes(tree));
  types := array(select distinct pgstream.node_type(n) from unnest(nodes) n);
  -- Null if the expression takes a whole row.
  select case when count(*) filter (where n ->> 'node' = 'PARAM' and pgstream.node_type(n) = row_type) = count(*) filter (where is_column)
    then coalesce(array_agg(n ->> 'name') filter (where is_column), '{}') end
  into columns
  from unnest(nodes) n, lateral (select n ->> 'node' = 'FIELDSELECT' and n #>> '{arg,node}' = 'PARAM') c (is_column);
  casing := array(
    select distinct (n ->> 'inputcollid')::oid from unnest(nodes) n join pg_proc p on p.oid = coalesce(n ->> 'funcid', n ->> 'opfuncid')::oid
    where proname ~ '^(lower|upper)$|icn?like$');

  obstacle := coalesce(
    (select o from unnest(nodes) n, pgstream.node_obstacle(n) o where o is not null limit 1),
    (select 'compares text by a collation that is not deterministic' from pg_collation
     where not collisdeterministic and (
       oid in (select (n ->> 'inputcollid')::oid from unnest(nodes) n)
       or columns is null and oid in (select attcollation from pgstream.columns(target))) limit 1),
    case when cardinality(casing) > 1 then 'changes letter case by two collations' end,
    -- DDL is followed only for the types that the table has.
    (select format('uses the type %s, which no column has', t::regtype)
     from unnest(types) t left join pg_type e on e.typarray = t
     where t >= 16384 and t <> row_type and not pgstream.column_types(target) ?| array[t::text, e.oid::text] limit 1),
    'needs what the log lacks: ' || pgstream.column_obstacle(target, columns));
  if obstacle is not null then
    return jsonb_build_object('obstacle', obstacle);
  end if;

  select jsonb_build_object('tree', tree, 'types', types::bigint[], 'server', current_setting('server_version_num')::int / 10000,
           'functions', coalesce(jsonb_object_agg(p.oid,
             jsonb_build_object('name', proname, 'strict', proisstrict, 'immutable', provolatile = 'i')), '{}'),
           'lower', case when bool_or(proname ~ '^lower$|icn?like$') then pgstream.letters('lower', casing[1]) end,
           'upper', case when bool_or(proname = 'upper') then pgstream.letters('upper', casing[1]) end)
  into result
  from pg_proc p where p.oid in (select coalesce(n ->> 'funcid', n ->> 'opfuncid')::oid from unnest(nodes) n);
  return result;
end
$_$;


--
-- Name: forget_table(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.forget_table(target oid) RETURNS void
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  update pgstream.plans
  set capture = 'none', reason = 'its table was dropped', expressions = '[]',
      problem = 'it sends no events until it is written again'
  where subscription_id in (select id from pgstream.subscriptions where relid = target);
  update pgstream.subscriptions set relid = null where relid = target;
  delete from pgstream.definitions where relid = target;
  delete from pgstream.published where relid = target;
  delete from pgstream.tables where relid = target;
$$;


--
-- Name: is_known_type(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.is_known_type(type_id oid) RETURNS boolean
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select coalesce(e.oid, t.oid) = any ('{bool,int2,int4,int8,float4,float8,numeric,text,varchar,bpchar,unknown,uuid,date,time,timestamp,timestamptz,interval,jsonb}'::regtype[]::oid[])
      or coalesce(e.typtype, t.typtype) = 'e'
  from pg_type t left join pg_type e on e.typarray = t.oid where t.oid = type_id
$$;


--
-- Name: key_code(oid, text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.key_code(target oid, row_json text) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  select coalesce('pg_catalog.json_build_object(' || string_agg(format('%1$L, %2$s -> %1$L', k, row_json), ', ' order by place) || ')', 'null')
  from unnest(pgstream.primary_key(target)) with ordinality u (k, place)
$_$;


--
-- Name: key_search_path(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.key_search_path(target oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select pgstream.search_path_of(array(
    select distinct nspname from pgstream.columns(target)
    join pg_type t on t.oid = pgstream.base_type(atttypid) join pg_namespace n on n.oid = typnamespace
    where attname = any (pgstream.primary_key(target)) and typtype = 'b'))
$$;


--
-- Name: known_functions(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.known_functions() RETURNS TABLE(signature text, argument integer, constant text)
    LANGUAGE sql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  values
    ('(bool|int[248]+|float[48]+|numeric_|text_?|bpchar|uuid_|enum_|date_|time_|timestamp_|timestamptz_|interval_)(eq|ne|lt|le|gt|ge)(_date|_timestamp|_timestamptz)?\(.*', null::int, null),
    ('(jsonb|array|record)_(eq|ne)\(.*', null, null),
    ('(int[248]+|float[48]+)(pl|mi|mul|div|um)\(.*|int[248](mod|and|or)\(.*|numeric_(add|sub|mul|div|mod|uminus)\(.*', null, null),
    ('(abs|mod)\(.*|(round|trunc|floor|ceil|ceiling)\((numeric|float8)\)|numeric\(numeric,int4\)', null, null),
    ('(round|trunc)\(numeric,int4\)', 1, '-?\d{1,3}'),
    ('(int[248]|float[48]|numeric)\((int[248]|float[48]|numeric|jsonb)\)|int4\(bool\)|bool\((int4|jsonb)\)', null, null),
    ('(textcat|textanycat|anytextcat|concat|concat_ws)\(.*|(text|bpchar)(ic)?n?like\(.*|text\((bool|bpchar)\)', null, null),
    ('varchar\(varchar,int4,bool\)', 2, 'true'),
    ('(length|char_length|character_length|octet_length)\((text|bpchar)\)', null, null),
    ('(lower|upper|reverse|md5|[blr]trim|replace|position|strpos|starts_with)\(text(,text)*\)', null, null),
    ('(substr|substring|left|right)\(text(,int4)+\)|split_part\(text,text,int4\)', null, null),
    ('[lr]pad\(text,int4(,text)?\)', 1, '-?\d{1,4}'),
    ('format\(text(,any)?\)', 0, '([^%]|%[s%])*'),
    ('date_(pli|mii|mi)\(.*|(date|timestamp|timestamptz)_(pl|mi)_interval\(.*|timestamp(tz)?_mi\(.*|interval_(pl|mi|um)\(.*', null, null),
    ('(date|timestamp|timestamptz|isfinite)\((date|timestamp|timestamptz)\)|time\(timestamp(tz)?\)', null, null),
    ('timezone\(text,timestamp(tz)?\)', 0, 'UTC|utc'),
    ('date_trunc\(text,timestamp(tz)?\)', 0, 'year|quarter|month|week|day|hour|minute|second'),
    ('(extract|date_part)\(text,timestamp(tz)?\)', 0, 'year|quarter|month|week|day|doy|dow|isodow|hour|minute|second|epoch'),
    ('(extract|date_part)\(text,date\)', 0, 'year|quarter|month|week|day|doy|dow|isodow|epoch'),
    ('(extract|date_part)\(text,interval\)', 0, 'day|epoch'),
    ('to_char\(timestamp(tz)?,text\)', 1, '(?!.*(DDD|SSSS))(YYYY|MM|DD|HH24|MI|SS|MS|US|[-:/ .]|"[TZ]")+'),
    ('(cardinality|array_(length|append|prepend|cat|remove)|array(contains|contained|overlap))\(.*', null, null),
    ('array_position\([^,]*,[^,]*\)|array_to_string\(anyarray,text\)|string_to_array\(text,text\)', null, null),
    ('jsonb_(object_field|array_element|extract_path)(_text)?\(.*|jsonb_exists(_any|_all)?\(.*', null, null),
    ('jsonb_(contains|contained|concat|delete|typeof|array_length)\(.*|jsonb_strip_nulls\(jsonb\)', null, null),
    ('jsonb_strip_nulls\(jsonb,bool\)', 1, 'false'),
    ('(to_jsonb?|row_to_json|array_to_json)\([^,]*\)|jsonb?_build_(object|array)\(.*', null, null)
$$;


--
-- Name: letters(text, oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.letters(change text, collation_id oid) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  pairs text;
begin
  execute format(
    'select string_agg(letter || changed, '''')
     from (values (1, 11775), (42560, 44031), (64256, 65375), (66560, 71935), (93696, 93951), (125184, 125439)) r (low, high),
       generate_series(low, high) point, chr(point) letter, %I(letter collate %s) changed
     where letter <> changed collate "C"', change, collation_id::regcollation) into pairs;
  return pairs;
end
$$;


--
-- Name: lineage(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.lineage(target oid) RETURNS SETOF oid
    LANGUAGE sql STABLE ROWS 2
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select target union select relid::oid from pg_partition_ancestors(target)
$$;


--
-- Name: lock_tables(oid[], oid[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.lock_tables(against_writers oid[], against_all oid[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  own_timeout text := current_setting('lock_timeout');
  patience interval := coalesce(nullif(own_timeout, '0'), '10s');
  deadline timestamptz := clock_timestamp() + patience;
  slice interval := least(patience, current_setting('deadlock_timeout')::interval / 4);
  try_ends timestamptz;
  blocking boolean;
  t record;
  culprit text;
begin
  loop
    blocking := exists (select from pg_locks where not granted and pg_backend_pid() = any (pg_blocking_pids(pid)));
    begin
      -- The first mode holds up no writer, and a long wait for it makes autovacuum give way.
      for t in
        select c.oid, step, case when step = 1 then 'share update exclusive'
          when f.root = any (against_all) then 'access exclusive' else 'share row exclusive' end as mode
        from (select root, pgstream.family(root) member from unnest(against_writers || against_all) root) f
        join pg_class c on c.oid = f.member and c.relkind in ('r', 'p'), generate_series(1, 2) step
        order by step, f.root, f.member <> f.root, c.oid
      loop
        culprit := pgstream.qualified_name(t.oid);
        try_ends := case when t.step = 1 then null else coalesce(try_ends, clock_timestamp() + slice) end;
        perform set_config('lock_timeout',
          greatest(1, case when not blocking then extract(epoch from coalesce(try_ends, deadline) - clock_timestamp()) * 1000 end)::bigint::text, true);
        -- Not NOWAIT, which would not let this session pass those that wait for it.
        execute format('lock table only %s in %s mode', culprit, t.mode);
      end loop;
      exit;
    exception when lock_not_available then
      if clock_timestamp() >= deadline then
        raise exception 'pgstream could not lock %: another transaction is still using it. Try again when that has ended, or set a longer lock_timeout.',
          culprit using errcode = 'lock_not_available';
      end if;
      -- With a writer waiting on locks of an earlier statement, only giving up lets it go on.
      deadline := least(deadline, case when blocking then clock_timestamp() + '1s' end);
      perform pg_sleep(0.1);
    end;
  end loop;
  perform set_config('lock_timeout', own_timeout, true);
end
$$;


--
-- Name: log_readers(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.log_readers(target oid) RETURNS SETOF bigint
    LANGUAGE sql STABLE ROWS 2
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select distinct s.stream_id
  from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
  where s.relid = target and p.capture = 'wal'
$$;


--
-- Name: logged_columns(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.logged_columns(target oid) RETURNS SETOF pg_attribute
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select * from pgstream.columns(target)
  where attgenerated = '' or attgenerated = 's' and current_setting('server_version_num')::int >= 180000
$$;


--
-- Name: next_chunk(oid, jsonb, integer); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.next_chunk(target oid, after jsonb, size integer, OUT condition text, OUT next jsonb) RETURNS record
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: next_pages(oid, jsonb, integer); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.next_pages(target oid, after jsonb, size integer, OUT condition text, OUT next jsonb) RETURNS record
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: no_such_column(oid, text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.no_such_column(target oid, column_name text) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select format('%s has no column "%s".', pgstream.qualified_name(target), column_name)
    || pgstream.suggestion(column_name, array(select attname::text from pgstream.columns(target)))
$$;


--
-- Name: node_obstacle(jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.node_obstacle(node jsonb) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  type_id oid := pgstream.node_type(node);
  function_id oid := coalesce(node ->> 'funcid', node ->> 'opfuncid');
begin
  return case
    when type_id in ('int2vector'::regtype, 'oidvector'::regtype) then format('uses a value of type %s', type_id::regtype)
    when function_id is not null then pgstream.call_obstacle(node, function_id)
    when node ->> 'node' = 'CONST' and node -> 'constvalue' <> 'null' and not pgstream.is_known_type(type_id)
      then format('has a constant of type %s', type_id::regtype)
    when node ->> 'node' = 'COERCEVIAIO' and type_id <> all ('{text,varchar,bool,int2,int4,int8,numeric,float4,float8,uuid,jsonb}'::regtype[]::oid[])
      then format('casts text to %s, which only Postgres can read', type_id::regtype)
    when node ->> 'node' = 'RELABELTYPE' and not pgstream.is_known_type(type_id) and pgstream.is_known_type(pgstream.node_type(node -> 'arg'))
        and (select typtype from pg_type where oid = type_id) <> 'p'
      or node ->> 'node' = 'RELABELTYPE' and type_id = 'int4'::regtype and (select typtype from pg_type where oid = pgstream.node_type(node -> 'arg')) = 'b'
        and pgstream.node_type(node -> 'arg') <> type_id
      then format('casts %s to %s', pgstream.node_type(node -> 'arg')::regtype, type_id::regtype)
    when node ->> 'node' = 'MINMAXEXPR' and (
        not pgstream.is_known_type(type_id) or type_id = 'jsonb'::regtype or (select typcategory from pg_type where oid = type_id) = 'A'
        or node -> 'inputcollid' <> '0' and (pgstream.collation_traits((node ->> 'inputcollid')::oid)).by_code_point is not true)
      then format('orders values of type %s as only Postgres can', type_id::regtype)
    when node -> 'multidims' = 'true' then 'builds an array of several dimensions'
    when node ->> 'node' = 'SUBSCRIPTINGREF' and node -> 'refcontainertype' <> '3802' and not exists (
        select from pg_type where typarray = (node ->> 'refcontainertype')::oid)
      then format('takes a subscript of %s', (node ->> 'refcontainertype')::regtype)
    when node ->> 'node' = 'FIELDSELECT' and (select typtype from pg_type where oid = pgstream.node_type(node -> 'arg')) <> 'c'
      then 'takes a field of a value that is not a table''s row or a composite'
  end;
end
$$;


--
-- Name: node_type(jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.node_type(node jsonb) RETURNS oid
    LANGUAGE sql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select coalesce(
    node -> 'consttype', node -> 'paramtype', node -> 'resulttype', node -> 'funcresulttype', node -> 'opresulttype',
    node -> 'casetype', node -> 'typeId', node -> 'coalescetype', node -> 'minmaxtype', node -> 'array_typeid',
    node -> 'refrestype', case when node ->> 'node' = 'COLLATEEXPR' then '25' else '16' end::jsonb)::text::oid
$$;


--
-- Name: nodes(jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.nodes(tree jsonb) RETURNS SETOF jsonb
    LANGUAGE sql IMMUTABLE ROWS 20
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  select jsonb_path_query(tree, 'strict $.** ? (exists (@.node))')
$_$;


--
-- Name: note_publication(bigint); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.note_publication(stream bigint) RETURNS void
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  update pgstream.streams set publication_version = pgstream.publication_version(stream) where id = stream;
  delete from pgstream.published where stream_id = stream;
  insert into pgstream.published
  select stream, prrelid, r.oid from pg_publication_rel r join pg_publication p on p.oid = prpubid
  where pubname = 'pgstream_' || stream;
$$;


--
-- Name: note_search_path(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.note_search_path() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  new.search_path := pg_catalog.current_schemas(false);
  return new;
end
$$;


--
-- Name: on_ddl(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.on_ddl() RETURNS event_trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: parse(pgstream.subscriptions, boolean, text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.parse(s pgstream.subscriptions, is_filter boolean, source text, OUT tree text, OUT sql text) RETURNS record
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    SET extra_float_digits TO '1'
    SET standard_conforming_strings TO 'on'
    SET check_function_bodies TO 'on'
    SET client_min_messages TO 'warning'
    AS $_$
declare
  head text := format(
    'create or replace function pg_temp.pgstream_expression("new" %1$s, "old" %1$s, tg_op text, tg_table_name text, tg_table_schema text) returns %2$s language sql ',
    pgstream.qualified_name(s.relid), case when is_filter then 'boolean' else 'jsonb' end);
  body text := format(case when is_filter then E'(%s\n) is true' else E'pg_catalog.to_jsonb(coalesce((%s\n)))' end, source);
begin
  perform pgstream.run_as_owner(s, array[
    -- Quoted bodies are parsed but not run. Only one whole expression fits both between
    -- parentheses and between THEN and END, so nothing else reaches the unquoted form.
    head || format('as %L', 'select ' || body),
    head || format('as %L', format(E'select case when true then %s\n end; select null::%s',
                                   source, case when is_filter then 'boolean' else 'jsonb' end)),
    head || 'return ' || body]);
  select prosqlbody, regexp_replace(pg_get_function_sqlbody(oid), '^RETURN ', '') into strict tree, sql
  from pg_proc where pronamespace = pg_my_temp_schema() and proname = 'pgstream_expression';
  drop function pg_temp.pgstream_expression;

  -- Planning computes the constant parts, so one that always fails is found now. It runs nothing else.
  perform pgstream.run_as_owner(s, array[format(
    'explain select %s from (select null::%2$s "new", null::%2$s "old", null::text tg_op, null::text tg_table_name, null::text tg_table_schema offset 0) pgstream_expression',
    sql, pgstream.qualified_name(s.relid))]) where tree !~ '\{SUBLINK';
  -- Postgres finds that rows have no equality only when it first compares two.
  if tree ~ (':opfuncid (' || 'record_eq'::regproc::oid || '|' || 'record_ne'::regproc::oid || ') [^(]*\(\{PARAM') then
    execute format('explain select null::%1$s union select null::%1$s', pgstream.qualified_name(s.relid));
  end if;
end
$_$;


--
-- Name: pick(jsonb, text[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.pick(value jsonb, names text[]) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE STRICT
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: plans; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.plans (
    subscription_id uuid NOT NULL,
    capture text NOT NULL,
    reason text NOT NULL,
    problem text,
    expressions jsonb NOT NULL,
    depends oid[] DEFAULT '{}'::oid[] NOT NULL,
    broken boolean DEFAULT false NOT NULL
);


--
-- Name: plan(pgstream.subscriptions, boolean); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.plan(s pgstream.subscriptions, being_written boolean) RETURNS pgstream.plans
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  missing text := (
    select wanted from unnest(s.column_names) wanted
    where wanted not in (select attname::text from pgstream.columns(s.relid)) limit 1);
  relative oid := (
    select other.relid from pgstream.subscriptions other
    where other.stream_id = s.stream_id and other.relid <> s.relid
      and other.relid = any (array(select pgstream.family(s.relid) union select pgstream.lineage(s.relid))) limit 1);
  result pgstream.plans := (s.id, 'wal', 'the log has all that it needs', null, '[]', '{}', false);
  former pgstream.plans := (select p from pgstream.plans p where subscription_id = s.id);
  owner regrole := (select relowner from pg_class where oid = s.relid);
  obstacle text;
  e record;
  compiled jsonb;
  hint text;
begin
  if being_written and missing is not null then
    perform pgstream.refuse(s.key, pgstream.no_such_column(s.relid, missing));
  elsif being_written and relative is not null then
    perform pgstream.refuse(s.key, format(
      'this stream already subscribes %s, and the log cannot tell a partition from its parent. Use another stream.',
      pgstream.qualified_name(relative)));
  elsif missing is not null then
    result.problem := format('column "%s" was dropped or renamed, and events go out without it', missing);
  end if;

  for e in select * from pgstream.expressions_of(s) loop
    if not (has_database_privilege(owner, current_database(), 'temporary') and has_database_privilege(current_database(), 'temporary')) then
      hint := format('expressions are parsed in a temporary function. Run: grant temporary on database %I to %s, %I;',
        current_database(), owner, current_user);
      if being_written then
        perform pgstream.refuse(s.key, hint);
      end if;
      former.problem := 'it could not be checked after DDL, since ' || hint;
      return former;
    end if;
    begin
      compiled := pgstream.compile(s, e.field = 'when_clause', e.source);
    exception when lock_not_available or deadlock_detected or serialization_failure then
      raise;
    when others then
      get stacked diagnostics hint = pg_exception_hint;
      compiled := jsonb_build_object('broken', pgstream.explain_error(s.relid, e.source, sqlstate, sqlerrm, hint));
    end;
    if compiled ? 'broken' and being_written then
      perform pgstream.refuse(s.key, format('%s: %s', e.label, compiled ->> 'broken'));
    elsif being_written and e.field = 'metadata_extensions' and e.path = '{topic}' then
      perform pgstream.check_topic(s, compiled);
    elsif compiled ? 'broken' then
      result.problem := format('its events go to the dead-letter topic, because DDL broke %s: %s', e.label, compiled ->> 'broken');
      result.broken := true;
      obstacle := coalesce(obstacle, case when former.capture = 'trigger' then former.reason end);
    end if;
    result.depends := result.depends || array(select jsonb_array_elements_text(compiled -> 'depends')::oid);
    obstacle := coalesce(obstacle, e.label || ' ' || (compiled ->> 'obstacle'));
    result.expressions := result.expressions || (compiled || jsonb_build_object('field', e.field, 'path', e.path, 'label', e.label));
  end loop;

  obstacle := coalesce(
    case when s.capture = 'trigger' then 'it asks for a trigger' end,
    obstacle,
    pgstream.table_obstacle(s.stream_id, s.relid),
    case when s.format = 'pgstream' then pgstream.column_obstacle(s.relid,
      case when s.column_names is not null then s.column_names || pgstream.primary_key(s.relid) end) end,
    -- Postgres copies triggers to a new partition, but not the replica identity.
    case when s.capture = 'auto' and s.format = 'pgstream' and not pgstream.watches_ddl() and (select relkind from pg_class where oid = s.relid) = 'p'
      then 'a new partition would lack the full replica identity until the job noticed it' end);
  if obstacle is not null and s.format = 'debezium' then
    if being_written then
      perform pgstream.refuse(s.key, format('Debezium''s format is always read from the log, but %s. Use the format pgstream.', obstacle));
    end if;
    result.capture := 'none';
    result.reason := obstacle;
    result.problem := 'it sends no events, since Debezium''s format cannot use a trigger';
  elsif obstacle is not null and being_written and s.capture = 'wal' then
    perform pgstream.refuse(s.key, format('it cannot be read from the log: %s. Set capture to auto.', obstacle));
  elsif obstacle is not null then
    result.capture := 'trigger';
    result.reason := obstacle;
  end if;
  return result;
end
$$;


--
-- Name: primary_key(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.primary_key(target oid) RETURNS text[]
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select coalesce(array_agg(a.attname::text order by k.place), '{}')
  from pg_constraint c
  cross join unnest(c.conkey) with ordinality k (attnum, place)
  join pg_attribute a on a.attrelid = c.conrelid and a.attnum = k.attnum
  where c.conrelid = target and c.contype = 'p'
$$;


--
-- Name: publication_damage(bigint); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.publication_damage(stream bigint) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select format('its publication pgstream_%s was %s', stream,
    case when pgstream.publication_version(stream) is null then 'dropped' else 'altered or recreated' end)
  from pgstream.streams where id = stream and not coalesce((
    -- A new owner accounts for a new version of the row. Else its options were changed and put back.
    select was = now or (was -> 0 = now -> 0 and was -> 1 <> now -> 1)
    from (values (publication_version::jsonb, pgstream.publication_version(stream)::jsonb)) versions (was, now)), false)
  union all
  select format('%s was taken out of its publication pgstream_%s', pgstream.qualified_name(relid), stream)
  from pgstream.published p join pg_class c on c.oid = p.relid
  where stream_id = stream and not exists (select from pg_publication_rel where oid = membership)
  limit 1
$$;


--
-- Name: publication_version(bigint); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.publication_version(stream bigint) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select jsonb_build_array(to_jsonb(p) - 'pubowner', pubowner, xmin::text)::text from pg_publication p where pubname = 'pgstream_' || stream
$$;


--
-- Name: publications_of(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.publications_of(target oid) RETURNS TABLE(publication name, has_column_list boolean, has_row_filter boolean, sends_generated boolean)
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: publish(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.publish(target oid) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  readers bigint[] := array(select pgstream.log_readers(target));
  p record;
begin
  if cardinality(readers) > 0 then
    perform pgstream.set_full_identity(target);
  end if;
  for p in
    select s.id, pubname, s.id = any (readers) as wanted,
           exists (select from pgstream.published where stream_id = s.id and relid = target) as noted,
           exists (select from pg_publication_rel where prpubid = pub.oid and prrelid = target) as present
    from pgstream.streams s join pg_publication pub on pub.pubname = 'pgstream_' || s.id
  loop
    -- A table that was taken out by hand stays out, so that the gap is noticed.
    continue when p.wanted = p.noted or not p.wanted and not p.present;
    if p.present then
      execute format('alter publication %I drop table only %s', p.pubname, pgstream.qualified_name(target));
    end if;
    delete from pgstream.published where stream_id = p.id and relid = target;
    if p.wanted then
      execute format('alter publication %I add table only %s', p.pubname, pgstream.qualified_name(target));
      insert into pgstream.published
      select p.id, target, r.oid from pg_publication_rel r join pg_publication pub on pub.oid = prpubid
      where pubname = p.pubname and prrelid = target;
    end if;
  end loop;

  insert into pgstream.definitions as d
  select stream, target, pgstream.definition(stream, target) from unnest(readers) stream
  on conflict (stream_id, relid) do update set definition = excluded.definition
  where d.definition::text <> excluded.definition::text;
  delete from pgstream.definitions where relid = target and stream_id <> all (readers);
end
$$;


--
-- Name: qualified_name(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.qualified_name(target oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select format('%s.%I', relnamespace::regnamespace, relname) from pg_class where oid = target
$$;


--
-- Name: read_subscriptions(bigint, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.read_subscriptions(stream bigint, list jsonb) RETURNS pgstream.subscriptions[]
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
declare
  fields text[] := '{key,schema_name,table_name,operation,when_clause,column_names,metadata,payload_extensions,metadata_extensions,format,capture}';
  defaults jsonb := '{"schema_name": "public", "payload_extensions": [], "metadata_extensions": [], "format": "pgstream", "capture": "auto"}';
  result pgstream.subscriptions[] := '{}';
  entry jsonb;
  stranger text;
  s pgstream.subscriptions;
begin
  if stream is null or jsonb_typeof(list) is distinct from 'array' or list @? 'strict $[*] ? (@.type() != "object")' then
    raise exception 'set_subscriptions takes a stream id and a JSON list of objects. To remove all subscriptions, pass ''[]''.'
      using errcode = 'invalid_parameter_value';
  end if;
  for entry in select jsonb_array_elements(list) loop
    if entry -> 'stream_id' = to_jsonb(stream) then
      entry := entry - 'stream_id';
    end if;
    stranger := (select jsonb_object_keys(entry - fields) limit 1);
    if stranger is not null then
      perform pgstream.refuse(entry ->> 'key', format('"%s" cannot be set here.', stranger)
        || coalesce(nullif(pgstream.suggestion(stranger, fields), ''), ' Remove it.'));
    end if;
    s := jsonb_populate_record(null::pgstream.subscriptions,
      defaults || coalesce((select jsonb_object_agg(key, value) from jsonb_each(entry) where value <> 'null'), '{}'));
    s.stream_id := stream;
    s.operation := upper(btrim(s.operation) collate "C");
    s.format := lower(btrim(s.format) collate "C");
    s.capture := lower(btrim(s.capture) collate "C");
    result := result || s;
  end loop;
  for s.key in select key from unnest(result) group by key, schema_name, table_name, operation having count(*) > 1 loop
    perform pgstream.refuse(s.key, 'the list has it twice for one table and operation. Remove one.');
  end loop;
  return result;
end
$_$;


--
-- Name: record_delivery(bigint, pg_lsn, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.record_delivery(stream bigint, position_lsn pg_lsn, definitions jsonb) RETURNS void
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  update pgstream.streams
  set delivered_lsn = position_lsn, delivered_at = now(), delivered_definitions = coalesce(definitions, delivered_definitions),
      -- These can change with no harm to a running stream: by pg_upgrade, and by a new owner.
      cluster = (pg_control_system()).system_identifier,
      publication_version = case when pgstream.publication_damage(stream) is null then pgstream.publication_version(stream) else publication_version end
  where id = stream and position_lsn >= coalesce(delivered_lsn, start_lsn);
  update pgstream.streams
  set delivered_snapshot = next_snapshot, next_snapshot = pg_current_snapshot(), next_snapshot_lsn = pg_current_wal_insert_lsn()
  where id = stream and next_snapshot_lsn <= position_lsn;
$$;


--
-- Name: refresh(oid[], uuid[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.refresh(targets oid[], written uuid[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: refresh_table(oid, uuid[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.refresh_table(target oid, written uuid[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: refreshing(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.refreshing() RETURNS boolean
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select exists (select from pgstream.refreshes where xid = pg_current_xact_id_if_assigned())
$$;


--
-- Name: refuse(text, text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.refuse(subscription_key text, problem text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
begin
  raise exception 'Subscription "%": %', subscription_key, problem using errcode = 'invalid_parameter_value';
end
$$;


--
-- Name: republish(bigint); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.republish(stream bigint) RETURNS void
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  delete from pgstream.published where stream_id = stream;
  delete from pgstream.definitions where stream_id = stream;
  update pgstream.tables set digest = '' where relid in (select relid from pgstream.subscriptions where stream_id = stream);
  select pgstream.refresh(array(select relid::oid from pgstream.subscriptions where stream_id = stream), '{}');
$$;


--
-- Name: required_columns(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.required_columns(target oid) RETURNS jsonb
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO, MDY'
    AS $_$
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
$_$;


--
-- Name: restart_stream(bigint, pg_lsn, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.restart_stream(stream bigint, position_lsn pg_lsn, definitions jsonb) RETURNS void
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  update pgstream.streams
  set generation = generation + 1, start_lsn = position_lsn, start_definitions = definitions,
      delivered_lsn = null, delivered_definitions = definitions, runner = null, committed_checkpoint = null,
      -- A snapshot of now would call rows delivered whose copies have yet to commit.
      next_snapshot = delivered_snapshot, next_snapshot_lsn = '0/0',
      timeline = ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int
  where id = stream
$$;


--
-- Name: restore_identities(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.restore_identities() RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  i pgstream.identities;
  index_name name;
begin
  for i in
    select * from pgstream.identities
    where relid::oid not in (select relid from pgstream.definitions)
      and not exists (select from pg_partition_ancestors(relid) a join pgstream.definitions d on d.relid = a.relid)
  loop
    index_name := (select relname from pg_class where oid = i.identity_index);
    if (select relreplident from pg_class where oid = i.relid) = 'f'
      and not exists (select from pgstream.publications_of(i.relid) where has_row_filter) and (
        index_name is not null
        or i.identity <> 'n' and exists (select from pg_index where indrelid = i.relid and indisprimary and indimmediate)
        or not exists (select from pgstream.publications_of(i.relid))) then
      perform pgstream.lock_tables('{}', array[i.relid::oid]);
      execute format('alter table only %s replica identity %s', pgstream.qualified_name(i.relid),
        case when index_name is not null then format('using index %I', index_name)
             when i.identity = 'n' then 'nothing' else 'default' end);
    end if;
    delete from pgstream.identities where relid = i.relid;
  end loop;
end
$$;


--
-- Name: row_code(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.row_code(target oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: rows_of(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.rows_of(target oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select concat(case when relkind = 'r' then 'only ' end, pgstream.qualified_name(target)) from pg_class where oid = target
$$;


--
-- Name: run_as_owner(pgstream.subscriptions, text[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.run_as_owner(s pgstream.subscriptions, statements text[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
begin
  execute format(
    'create function pg_temp.pgstream_as_owner(statements text[]) returns void
     language plpgsql security definer set search_path = %s
     as ''declare one text; begin foreach one in array statements loop execute one; end loop; end''',
    pgstream.search_path_of(s.search_path));
  execute format('alter function pg_temp.pgstream_as_owner owner to %s', (select relowner::regrole from pg_class where oid = s.relid));
  execute 'select pg_temp.pgstream_as_owner($1)' using statements;
  perform pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
  drop function pg_temp.pgstream_as_owner;
end
$_$;


--
-- Name: search_path_of(name[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.search_path_of(schemas name[]) RETURNS text
    LANGUAGE sql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select concat_ws(', ', 'pg_catalog',
    (select string_agg(quote_ident(n), ', ' order by place) from unnest(schemas) with ordinality u (n, place) where n !~ '^pg_'),
    'pg_temp')
$$;


--
-- Name: send_again(bigint, timestamp with time zone, timestamp with time zone, pg_snapshot); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.send_again(stream bigint, since timestamp with time zone, until timestamp with time zone, unseen_by pg_snapshot) RETURNS bigint
    LANGUAGE sql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  with copies as (
    insert into pgstream.events (id, payload, metadata, stream_id, created_at, subscription, source_table, operation, row_key, old_key, failure, is_copy)
    select id, payload, metadata, stream_id, created_at, subscription, source_table, operation, row_key, old_key, failure, true
    from pgstream.events
    where stream_id = stream and created_at >= since and created_at < until
      and case when unseen_by is null then not is_copy else not pg_visible_in_snapshot(xid, unseen_by) end
    order by created_at
    returning 1)
  select count(*) from copies
$$;


--
-- Name: set_full_identity(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.set_full_identity(target oid) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  c pg_class;
begin
  for c in
    select * from pg_class
    where oid = any (array(select pgstream.family(target))) and relkind in ('r', 'p') and relreplident <> 'f'
  loop
    insert into pgstream.identities
    values (c.oid, c.relreplident, (select indexrelid from pg_index where indrelid = c.oid and indisreplident))
    on conflict (relid) do update set identity = excluded.identity, identity_index = excluded.identity_index;
    perform pgstream.lock_tables('{}', array[c.oid]);
    execute format('alter table only %s replica identity full', pgstream.qualified_name(c.oid));
  end loop;
end
$$;


--
-- Name: set_subscriptions(bigint, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.set_subscriptions(stream_id bigint, subscriptions jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
-- No search_path is pinned, since the caller's is the one that expressions resolve by.
#variable_conflict use_column
declare
  wanted pgstream.subscriptions[] := pgstream.read_subscriptions($1, $2);
begin
  delete from pgstream.subscriptions s
  where s.stream_id = $1 and not exists (
    select from pg_catalog.unnest(wanted) w
    where (w.key, w.schema_name, w.table_name, w.operation) = (s.key, s.schema_name, s.table_name, s.operation));

  update pgstream.subscriptions s
  set (when_clause, column_names, metadata, payload_extensions, metadata_extensions, format, capture)
    = (w.when_clause, w.column_names, w.metadata, w.payload_extensions, w.metadata_extensions, w.format, w.capture)
  from pg_catalog.unnest(wanted) w
  where (w.stream_id, w.key, w.schema_name, w.table_name, w.operation) = (s.stream_id, s.key, s.schema_name, s.table_name, s.operation)
    and (s.relid is null
      or (s.when_clause, s.column_names, s.metadata::text, s.payload_extensions, s.metadata_extensions, s.format, s.capture)
         is distinct from (w.when_clause, w.column_names, w.metadata::text, w.payload_extensions, w.metadata_extensions, w.format, w.capture));

  insert into pgstream.subscriptions (stream_id, key, schema_name, table_name, operation,
    when_clause, column_names, metadata, payload_extensions, metadata_extensions, format, capture)
  select stream_id, key, schema_name, table_name, operation,
    when_clause, column_names, metadata, payload_extensions, metadata_extensions, format, capture
  from pg_catalog.unnest(wanted) w
  where not exists (
    select from pgstream.subscriptions s
    where (w.stream_id, w.key, w.schema_name, w.table_name, w.operation) = (s.stream_id, s.key, s.schema_name, s.table_name, s.operation));
end
$_$;


--
-- Name: set_triggers(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.set_triggers(target oid) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: signature(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.signature(function_id oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select format('%s(%s)', proname, (
    select string_agg(typname, ',' order by place)
    from unnest(proargtypes) with ordinality a (type_id, place) join pg_type t on t.oid = type_id))
  from pg_proc where oid = function_id
$$;


--
-- Name: store_events(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.store_events() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: subscription_code(pgstream.subscriptions, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.subscription_code(s pgstream.subscriptions, expressions jsonb) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: suggestion(text, text[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.suggestion(word text, candidates text[]) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  best text;
  best_distance int := least(3, length(word) / 2 + 1) + 1;
  candidate text;
  above int[];
  current int[];
begin
  foreach candidate in array candidates loop
    continue when abs(length(candidate) - length(word)) >= best_distance;
    above := array(select generate_series(0, length(candidate)));
    for i in 1..length(word) loop
      current := array[i];
      for j in 1..length(candidate) loop
        current := current || least(above[j + 1] + 1, current[j] + 1,
          above[j] + (lower(substr(word, i, 1)) <> lower(substr(candidate, j, 1)))::int);
      end loop;
      above := current;
    end loop;
    if above[cardinality(above)] < best_distance then
      best := candidate;
      best_distance := above[cardinality(above)];
    end if;
  end loop;
  return coalesce(' Did you mean "' || best || '"?', '');
end
$$;


--
-- Name: table_obstacle(bigint, oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.table_obstacle(stream bigint, target oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select 'the table is unlogged'
  from pg_class where oid = any (array(select pgstream.family(target))) and relpersistence <> 'p'
  union all
  select format('publication "%s" has a column list for the table, so a full replica identity would make its UPDATEs fail', publication)
  from pgstream.publications_of(target) where has_column_list
  union all
  select format('column "%s" is virtual, so a full replica identity would make the table''s UPDATEs fail', attname)
  from pgstream.columns(target) where attgenerated = 'v'
  union all
  select format('publication "%s" leaves out the generated column "%s", so a full replica identity would make the table''s UPDATEs fail', publication, attname)
  from pgstream.columns(target), pgstream.publications_of(target)
  where attgenerated = 's' and not sends_generated and current_setting('server_version_num')::int >= 180000
  union all
  select format('the log gives its changes to %s, which this stream also reads', pgstream.qualified_name(parent))
  from pgstream.lineage(target) parent where parent <> target and stream in (select pgstream.log_readers(parent))
  limit 1
$$;


--
-- Name: tree_as_json(text); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.tree_as_json(tree text) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select regexp_replace(regexp_replace(regexp_replace(regexp_replace(
    translate(regexp_replace(replace(replace(tree, '<>', 'null'), '} {', '},{'),
      ':constvalue \d+ \[ ([^]]*) \]', ':constvalue "\1"', 'g'), '()', '[]'),
    ' :(location|list_start|list_end|\w*typmod|typeMod|\w*format|\w*retset|opno|constlen|constbyval) -?\w+', '', 'g'),
    ':boolop (\w+)', ':boolop "\1"', 'g'),
    '\{(\w+)', '{"node":"\1"', 'g'),
    ' :(\w+) ', ',"\1":', 'g')::jsonb
$$;


--
-- Name: virtual_code(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.virtual_code(target oid) RETURNS text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
$_$;


--
-- Name: watches_ddl(); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.watches_ddl() RETURNS boolean
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select count(*) = 2 from pg_event_trigger
  where evtname in ('pgstream_ddl', 'pgstream_drop') and evtenabled <> 'D'
$$;


--
-- Name: with_field_names(jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.with_field_names(tree jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
begin
  if not tree @? 'strict $.**.fieldnum' then
    return tree;
  elsif jsonb_typeof(tree) = 'array' then
    return (select jsonb_agg(pgstream.with_field_names(item) order by place) from jsonb_array_elements(tree) with ordinality e (item, place));
  end if;
  return (select jsonb_object_agg(key, case when jsonb_typeof(value) in ('object', 'array') then pgstream.with_field_names(value) else value end) from jsonb_each(tree))
    || coalesce((
      select jsonb_build_object('name', attname) from pg_attribute join pg_type t on t.typrelid = attrelid
      where tree ? 'fieldnum' and t.oid = pgstream.node_type(tree -> 'arg') and attnum = (tree ->> 'fieldnum')::int), '{}');
end
$_$;


--
-- Name: with_path(jsonb, text[]); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.with_path(document jsonb, path text[]) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
begin
  if cardinality(path) = 0 then
    return 'null';
  end if;
  return case when jsonb_typeof(document) = 'object' then document else '{}' end
    || jsonb_build_object(path[1], pgstream.with_path(document -> path[1], path[2:]));
end
$$;


--
-- Name: zulu(jsonb, jsonb); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.zulu(value jsonb, shape jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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


--
-- Name: zulu_shape(oid); Type: FUNCTION; Schema: pgstream; Owner: -
--

CREATE FUNCTION pgstream.zulu_shape(type_id oid) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  t pg_type := (select p from pg_type p where oid = type_id);
begin
  return case
    when type_id = 'timestamptz'::regtype then 'true'
    when t.typtype = 'd' then pgstream.zulu_shape(t.typbasetype)
    when t.typsubscript = 'array_subscript_handler'::regproc then pgstream.zulu_shape(t.typelem)
    when t.typtype = 'c' then nullif(jsonb_strip_nulls(
      (select jsonb_object_agg(attname, pgstream.zulu_shape(atttypid)) from pgstream.columns(t.typrelid))), '{}')
  end;
end
$$;


--
-- Name: backfill_jobs; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.backfill_jobs (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    stream_id bigint NOT NULL,
    subscription_id uuid NOT NULL,
    key text NOT NULL,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    state text DEFAULT 'running'::text NOT NULL,
    rows_read bigint DEFAULT 0 NOT NULL,
    rows_estimated bigint,
    rows_per_second integer,
    error text,
    started_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    finished_at timestamp with time zone
);


--
-- Name: backfills; Type: VIEW; Schema: pgstream; Owner: -
--

CREATE VIEW pgstream.backfills AS
 SELECT backfill_jobs.key,
    backfill_jobs.state,
    backfill_jobs.stream_id,
    backfill_jobs.schema_name,
    backfill_jobs.table_name,
    backfill_jobs.rows_read,
    backfill_jobs.rows_estimated,
    backfill_jobs.rows_per_second,
    backfill_jobs.error,
    backfill_jobs.started_at,
    backfill_jobs.finished_at,
    backfill_jobs.id
   FROM pgstream.backfill_jobs;


--
-- Name: byte_order; Type: VIEW; Schema: pgstream; Owner: -
--

CREATE VIEW pgstream.byte_order AS
 SELECT 1 AS one;


--
-- Name: definitions; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.definitions (
    stream_id bigint NOT NULL,
    relid oid NOT NULL,
    definition jsonb NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
)
PARTITION BY LIST (ring);


--
-- Name: events_0; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_0 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_0 REPLICA IDENTITY FULL;


--
-- Name: events_1; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_1 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_1 REPLICA IDENTITY FULL;


--
-- Name: events_10; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_10 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_10 REPLICA IDENTITY FULL;


--
-- Name: events_11; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_11 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_11 REPLICA IDENTITY FULL;


--
-- Name: events_12; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_12 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_12 REPLICA IDENTITY FULL;


--
-- Name: events_13; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_13 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_13 REPLICA IDENTITY FULL;


--
-- Name: events_14; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_14 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_14 REPLICA IDENTITY FULL;


--
-- Name: events_15; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_15 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_15 REPLICA IDENTITY FULL;


--
-- Name: events_16; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_16 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_16 REPLICA IDENTITY FULL;


--
-- Name: events_17; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_17 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_17 REPLICA IDENTITY FULL;


--
-- Name: events_18; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_18 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_18 REPLICA IDENTITY FULL;


--
-- Name: events_19; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_19 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_19 REPLICA IDENTITY FULL;


--
-- Name: events_2; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_2 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_2 REPLICA IDENTITY FULL;


--
-- Name: events_20; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_20 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_20 REPLICA IDENTITY FULL;


--
-- Name: events_21; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_21 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_21 REPLICA IDENTITY FULL;


--
-- Name: events_22; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_22 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_22 REPLICA IDENTITY FULL;


--
-- Name: events_23; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_23 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_23 REPLICA IDENTITY FULL;


--
-- Name: events_24; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_24 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_24 REPLICA IDENTITY FULL;


--
-- Name: events_25; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_25 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_25 REPLICA IDENTITY FULL;


--
-- Name: events_26; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_26 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_26 REPLICA IDENTITY FULL;


--
-- Name: events_27; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_27 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_27 REPLICA IDENTITY FULL;


--
-- Name: events_28; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_28 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_28 REPLICA IDENTITY FULL;


--
-- Name: events_29; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_29 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_29 REPLICA IDENTITY FULL;


--
-- Name: events_3; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_3 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_3 REPLICA IDENTITY FULL;


--
-- Name: events_30; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_30 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_30 REPLICA IDENTITY FULL;


--
-- Name: events_31; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_31 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_31 REPLICA IDENTITY FULL;


--
-- Name: events_4; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_4 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_4 REPLICA IDENTITY FULL;


--
-- Name: events_5; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_5 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_5 REPLICA IDENTITY FULL;


--
-- Name: events_6; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_6 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_6 REPLICA IDENTITY FULL;


--
-- Name: events_7; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_7 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_7 REPLICA IDENTITY FULL;


--
-- Name: events_8; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_8 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_8 REPLICA IDENTITY FULL;


--
-- Name: events_9; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.events_9 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    payload jsonb NOT NULL,
    metadata jsonb,
    stream_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    subscription text,
    source_table text,
    operation text,
    row_key json,
    old_key json,
    failure text,
    is_copy boolean DEFAULT false NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    ring smallint DEFAULT ((floor((date_part('epoch'::text, clock_timestamp()) / (86400)::double precision)))::bigint % (32)::bigint) NOT NULL
);

ALTER TABLE ONLY pgstream.events_9 REPLICA IDENTITY FULL;


--
-- Name: identities; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.identities (
    relid regclass NOT NULL,
    identity "char" NOT NULL,
    identity_index regclass
);


--
-- Name: migrations; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: published; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.published (
    stream_id bigint NOT NULL,
    relid regclass NOT NULL,
    membership oid NOT NULL
);


--
-- Name: refreshes; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE UNLOGGED TABLE pgstream.refreshes (
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL
);


--
-- Name: streams; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.streams (
    id bigint NOT NULL,
    identity uuid DEFAULT gen_random_uuid() NOT NULL,
    generation integer DEFAULT 1 NOT NULL,
    timeline integer NOT NULL,
    start_lsn pg_lsn NOT NULL,
    start_definitions jsonb DEFAULT '{}'::jsonb NOT NULL,
    publication_version text,
    runner uuid,
    committed_checkpoint bigint,
    delivered_lsn pg_lsn,
    delivered_at timestamp with time zone,
    delivered_definitions jsonb DEFAULT '{}'::jsonb NOT NULL,
    delivered_snapshot pg_snapshot DEFAULT '1:1:'::pg_snapshot NOT NULL,
    next_snapshot pg_snapshot DEFAULT '1:1:'::pg_snapshot NOT NULL,
    next_snapshot_lsn pg_lsn DEFAULT '0/0'::pg_lsn NOT NULL,
    cluster bigint DEFAULT (pg_control_system()).system_identifier NOT NULL,
    retention interval DEFAULT '7 days'::interval NOT NULL,
    CONSTRAINT streams_id_check CHECK ((id >= 0)),
    CONSTRAINT streams_retention_check CHECK (((retention >= '00:00:00'::interval) AND (retention <= '29 days'::interval)))
)
WITH (fillfactor='20');


--
-- Name: subscription_status; Type: VIEW; Schema: pgstream; Owner: -
--

CREATE VIEW pgstream.subscription_status AS
 SELECT s.key,
    p.capture,
    concat_ws('; '::text, p.reason, p.problem,
        CASE
            WHEN (NOT pgstream.watches_ddl()) THEN 'with no event trigger, DDL other than adding or dropping a column applies when the running job notices it'::text
            ELSE NULL::text
        END) AS reason,
    p.problem,
    s.stream_id,
    s.schema_name,
    s.table_name,
    s.operation,
    s.id
   FROM (pgstream.subscriptions s
     JOIN pgstream.plans p ON ((p.subscription_id = s.id)));


--
-- Name: tables; Type: TABLE; Schema: pgstream; Owner: -
--

CREATE TABLE pgstream.tables (
    relid regclass NOT NULL,
    digest text NOT NULL
);


--
-- Name: t; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.t (
    id integer NOT NULL,
    v text,
    m public.mood DEFAULT 'ok'::public.mood
);

ALTER TABLE ONLY public.t REPLICA IDENTITY FULL;


--
-- Name: events_0; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_0 FOR VALUES IN ('0');


--
-- Name: events_1; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_1 FOR VALUES IN ('1');


--
-- Name: events_10; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_10 FOR VALUES IN ('10');


--
-- Name: events_11; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_11 FOR VALUES IN ('11');


--
-- Name: events_12; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_12 FOR VALUES IN ('12');


--
-- Name: events_13; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_13 FOR VALUES IN ('13');


--
-- Name: events_14; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_14 FOR VALUES IN ('14');


--
-- Name: events_15; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_15 FOR VALUES IN ('15');


--
-- Name: events_16; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_16 FOR VALUES IN ('16');


--
-- Name: events_17; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_17 FOR VALUES IN ('17');


--
-- Name: events_18; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_18 FOR VALUES IN ('18');


--
-- Name: events_19; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_19 FOR VALUES IN ('19');


--
-- Name: events_2; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_2 FOR VALUES IN ('2');


--
-- Name: events_20; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_20 FOR VALUES IN ('20');


--
-- Name: events_21; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_21 FOR VALUES IN ('21');


--
-- Name: events_22; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_22 FOR VALUES IN ('22');


--
-- Name: events_23; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_23 FOR VALUES IN ('23');


--
-- Name: events_24; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_24 FOR VALUES IN ('24');


--
-- Name: events_25; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_25 FOR VALUES IN ('25');


--
-- Name: events_26; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_26 FOR VALUES IN ('26');


--
-- Name: events_27; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_27 FOR VALUES IN ('27');


--
-- Name: events_28; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_28 FOR VALUES IN ('28');


--
-- Name: events_29; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_29 FOR VALUES IN ('29');


--
-- Name: events_3; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_3 FOR VALUES IN ('3');


--
-- Name: events_30; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_30 FOR VALUES IN ('30');


--
-- Name: events_31; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_31 FOR VALUES IN ('31');


--
-- Name: events_4; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_4 FOR VALUES IN ('4');


--
-- Name: events_5; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_5 FOR VALUES IN ('5');


--
-- Name: events_6; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_6 FOR VALUES IN ('6');


--
-- Name: events_7; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_7 FOR VALUES IN ('7');


--
-- Name: events_8; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_8 FOR VALUES IN ('8');


--
-- Name: events_9; Type: TABLE ATTACH; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.events ATTACH PARTITION pgstream.events_9 FOR VALUES IN ('9');


--
-- Data for Name: backfill_jobs; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.backfill_jobs VALUES ('5bbc6fc5-96fa-4bb1-9878-5c5a507d9bbc', 3, '94a5afc6-479a-4bee-8365-ea2f2cdbb7fc', 'logged', 'public', 't', 'running', 2, 81, 1, NULL, '2026-12-25 09:51:58.089312+00', NULL);


--
-- Data for Name: definitions; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.definitions VALUES (3, 16937, '{"key": ["id"], "types": {"16": {"kind": "scalar", "name": "bool"}, "23": {"kind": "scalar", "name": "int4"}, "25": {"kind": "scalar", "name": "text"}, "16935": {"kind": "enum", "name": "mood", "labels": [{"oid": 16936, "label": "ok"}]}, "16939": {"kind": "composite", "name": "t", "fields": [{"name": "id", "type": 23}, {"name": "v", "type": 25}, {"name": "m", "type": 16935}]}}, "version": 1, "required": {"id": null}, "subscriptions": [{"id": "97a230e1-e20b-41d6-a621-72daedca90c7", "key": "debezium", "format": "debezium", "columns": null, "metadata": null, "operation": "ALL", "expressions": []}]}');


--
-- Data for Name: events_0; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_1; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_10; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_11; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_12; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.events_12 VALUES ('f54dfcd3-a4b7-4d80-ab50-a22d17753897', '"marker"', NULL, 3, '2026-12-25 09:52:04.601198+00', NULL, NULL, NULL, NULL, NULL, NULL, false, '744', 12);
INSERT INTO pgstream.events_12 VALUES ('1e6dc79a-e5d6-44ce-a8ab-f139ced7d137', '"marker"', NULL, 3, '2026-12-25 09:52:07.976064+00', NULL, NULL, NULL, NULL, NULL, NULL, false, '751', 12);
INSERT INTO pgstream.events_12 VALUES ('240afcef-670d-44c3-a234-3ff1dcbf9fe9', '"undelivered"', NULL, 3, '2026-12-25 09:52:09.498069+00', NULL, NULL, NULL, NULL, NULL, NULL, false, '755', 12);


--
-- Data for Name: events_13; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_14; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_15; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_16; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_17; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_18; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_19; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_2; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_20; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_21; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_22; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_23; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_24; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_25; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_26; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_27; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_28; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_29; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_3; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_30; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_31; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_4; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_5; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_6; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_7; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_8; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: events_9; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: identities; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.identities VALUES ('public.t', 'd', NULL);


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.migrations VALUES (1, '2026-12-25 09:51:57.707226+00');


--
-- Data for Name: plans; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.plans VALUES ('94a5afc6-479a-4bee-8365-ea2f2cdbb7fc', 'trigger', 'payload_extensions "more" uses the function translate(text,text,text), which only Postgres can evaluate', NULL, '[{"sql": "(((new).m = ''ok''::public.mood) IS TRUE)", "path": [], "tree": {"arg": {"args": [{"arg": {"node": "PARAM", "paramid": 1, "paramkind": 0, "paramtype": 16939, "paramcollid": 0}, "name": "m", "node": "FIELDSELECT", "fieldnum": 3, "resulttype": 16935, "resultcollid": 0}, {"node": "CONST", "consttype": 16935, "constvalue": "40 66 0 0 0 0 0 0", "constcollid": 0, "constisnull": false}], "node": "OPEXPR", "opcollid": 0, "opfuncid": 3508, "inputcollid": 0, "opresulttype": 16}, "node": "BOOLEANTEST", "booltesttype": 0}, "type": 16, "zulu": null, "field": "when_clause", "label": "when_clause", "lower": null, "types": [16, 16935, 16939], "upper": null, "server": 15, "depends": [], "functions": {"3508": {"name": "enum_eq", "strict": true, "immutable": true}}}, {"sql": "to_jsonb(COALESCE(translate((new).v, ''ö''::text, ''Ö''::text)))", "path": ["more"], "type": 25, "zulu": null, "field": "payload_extensions", "label": "payload_extensions \"more\"", "depends": [], "obstacle": "uses the function translate(text,text,text), which only Postgres can evaluate"}]', '{}', false);
INSERT INTO pgstream.plans VALUES ('ace0129a-3658-4a1c-b649-29a2b57b02ca', 'trigger', 'payload_extensions "more" reads the session''s state or the clock', NULL, '[{"sql": "to_jsonb(COALESCE(CURRENT_USER))", "path": ["more"], "type": 19, "zulu": null, "field": "payload_extensions", "label": "payload_extensions \"more\"", "depends": [], "obstacle": "reads the session''s state or the clock"}]', '{}', false);
INSERT INTO pgstream.plans VALUES ('97a230e1-e20b-41d6-a621-72daedca90c7', 'wal', 'the log has all that it needs', NULL, '[]', '{}', false);


--
-- Data for Name: published; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.published VALUES (3, 'pgstream.events', 16932);
INSERT INTO pgstream.published VALUES (3, 'pgstream.definitions', 16933);
INSERT INTO pgstream.published VALUES (3, 'public.t', 16959);


--
-- Data for Name: refreshes; Type: TABLE DATA; Schema: pgstream; Owner: -
--



--
-- Data for Name: streams; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.streams VALUES (3, 'ebe66a9a-14aa-4327-80df-0b2311d0c6e9', 1, 1, '0/1A7A128', '{}', '[{"oid": "16931", "pubname": "pgstream_3", "pubdelete": true, "pubinsert": true, "pubupdate": true, "pubviaroot": true, "pubtruncate": true, "puballtables": false}, "10", "728"]', 'f7daef2b-9486-4322-b8ef-05bf6bfa00c9', 17, '0/1A94BD0', '2026-12-25 09:52:05.430093+00', '{"16937": "{\"key\": [\"id\"], \"types\": {\"16\": {\"kind\": \"scalar\", \"name\": \"bool\"}, \"23\": {\"kind\": \"scalar\", \"name\": \"int4\"}, \"25\": {\"kind\": \"scalar\", \"name\": \"text\"}, \"16935\": {\"kind\": \"enum\", \"name\": \"mood\", \"labels\": [{\"oid\": 16936, \"label\": \"ok\"}]}, \"16939\": {\"kind\": \"composite\", \"name\": \"t\", \"fields\": [{\"name\": \"id\", \"type\": 23}, {\"name\": \"v\", \"type\": 25}, {\"name\": \"m\", \"type\": 16935}]}}, \"version\": 1, \"required\": {\"id\": null}, \"subscriptions\": [{\"id\": \"97a230e1-e20b-41d6-a621-72daedca90c7\", \"key\": \"debezium\", \"format\": \"debezium\", \"columns\": null, \"metadata\": null, \"operation\": \"ALL\", \"expressions\": []}]}"}', '1:1:', '748:748:', '0/1A951F8', 7723177182196828974, '7 days');


--
-- Data for Name: subscriptions; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.subscriptions VALUES ('94a5afc6-479a-4bee-8365-ea2f2cdbb7fc', 'logged', 3, 'ALL', 'public', 't', 'new.m = ''ok''', NULL, NULL, '[{"json_path": "more", "expression": "translate(new.v, ''ö'', ''Ö'')"}]', '[]', 'pgstream', 'auto', 'public.t', '{public}');
INSERT INTO pgstream.subscriptions VALUES ('ace0129a-3658-4a1c-b649-29a2b57b02ca', 'triggered', 3, 'ALL', 'public', 't', NULL, NULL, NULL, '[{"json_path": "more", "expression": "current_user"}]', '[]', 'pgstream', 'auto', 'public.t', '{public}');
INSERT INTO pgstream.subscriptions VALUES ('97a230e1-e20b-41d6-a621-72daedca90c7', 'debezium', 3, 'ALL', 'public', 't', NULL, NULL, NULL, '[]', '[]', 'debezium', 'auto', 'public.t', '{public}');


--
-- Data for Name: tables; Type: TABLE DATA; Schema: pgstream; Owner: -
--

INSERT INTO pgstream.tables VALUES ('public.t', '8e520f2f051349608a8cb7272bc47af9dbb499c222a84cc4cf96651c4eaec15b');


--
-- Data for Name: t; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.t VALUES (1, NULL, 'ok');
INSERT INTO public.t VALUES (2, NULL, 'ok');
INSERT INTO public.t VALUES (3, NULL, 'ok');
INSERT INTO public.t VALUES (4, NULL, 'ok');
INSERT INTO public.t VALUES (5, NULL, 'ok');
INSERT INTO public.t VALUES (6, NULL, 'ok');
INSERT INTO public.t VALUES (7, NULL, 'ok');
INSERT INTO public.t VALUES (8, NULL, 'ok');
INSERT INTO public.t VALUES (9, NULL, 'ok');
INSERT INTO public.t VALUES (10, NULL, 'ok');
INSERT INTO public.t VALUES (11, NULL, 'ok');
INSERT INTO public.t VALUES (12, NULL, 'ok');
INSERT INTO public.t VALUES (13, NULL, 'ok');
INSERT INTO public.t VALUES (14, NULL, 'ok');
INSERT INTO public.t VALUES (15, NULL, 'ok');
INSERT INTO public.t VALUES (16, NULL, 'ok');
INSERT INTO public.t VALUES (17, NULL, 'ok');
INSERT INTO public.t VALUES (18, NULL, 'ok');
INSERT INTO public.t VALUES (19, NULL, 'ok');
INSERT INTO public.t VALUES (20, NULL, 'ok');


--
-- Name: backfill_jobs backfill_jobs_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.backfill_jobs
    ADD CONSTRAINT backfill_jobs_pkey PRIMARY KEY (id);


--
-- Name: definitions definitions_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (stream_id, relid);


--
-- Name: identities identities_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.identities
    ADD CONSTRAINT identities_pkey PRIMARY KEY (relid);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


--
-- Name: plans plans_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (subscription_id);


--
-- Name: published published_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.published
    ADD CONSTRAINT published_pkey PRIMARY KEY (stream_id, relid);


--
-- Name: refreshes refreshes_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.refreshes
    ADD CONSTRAINT refreshes_pkey PRIMARY KEY (xid);


--
-- Name: streams streams_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (id);


--
-- Name: subscriptions subscriptions_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);


--
-- Name: subscriptions subscriptions_stream_id_key_schema_name_table_name_operatio_key; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.subscriptions
    ADD CONSTRAINT subscriptions_stream_id_key_schema_name_table_name_operatio_key UNIQUE (stream_id, key, schema_name, table_name, operation);


--
-- Name: tables tables_pkey; Type: CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.tables
    ADD CONSTRAINT tables_pkey PRIMARY KEY (relid);


--
-- Name: t t_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_pkey PRIMARY KEY (id);


--
-- Name: backfill_jobs_subscription_id_idx; Type: INDEX; Schema: pgstream; Owner: -
--

CREATE UNIQUE INDEX backfill_jobs_subscription_id_idx ON pgstream.backfill_jobs USING btree (subscription_id) WHERE (state = 'running'::text);


--
-- Name: subscriptions_relid_idx; Type: INDEX; Schema: pgstream; Owner: -
--

CREATE INDEX subscriptions_relid_idx ON pgstream.subscriptions USING btree (relid);


--
-- Name: subscriptions a_note_search_path; Type: TRIGGER; Schema: pgstream; Owner: -
--

CREATE TRIGGER a_note_search_path BEFORE INSERT OR UPDATE ON pgstream.subscriptions FOR EACH ROW EXECUTE FUNCTION pgstream.note_search_path();

ALTER TABLE pgstream.subscriptions ENABLE ALWAYS TRIGGER a_note_search_path;


--
-- Name: subscriptions apply_delete; Type: TRIGGER; Schema: pgstream; Owner: -
--

CREATE TRIGGER apply_delete AFTER DELETE ON pgstream.subscriptions REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION pgstream.apply_subscriptions();

ALTER TABLE pgstream.subscriptions ENABLE ALWAYS TRIGGER apply_delete;


--
-- Name: subscriptions apply_insert; Type: TRIGGER; Schema: pgstream; Owner: -
--

CREATE TRIGGER apply_insert AFTER INSERT ON pgstream.subscriptions REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION pgstream.apply_subscriptions();

ALTER TABLE pgstream.subscriptions ENABLE ALWAYS TRIGGER apply_insert;


--
-- Name: subscriptions apply_truncate; Type: TRIGGER; Schema: pgstream; Owner: -
--

CREATE TRIGGER apply_truncate AFTER TRUNCATE ON pgstream.subscriptions FOR EACH STATEMENT EXECUTE FUNCTION pgstream.apply_subscriptions();

ALTER TABLE pgstream.subscriptions ENABLE ALWAYS TRIGGER apply_truncate;


--
-- Name: subscriptions apply_update; Type: TRIGGER; Schema: pgstream; Owner: -
--

CREATE TRIGGER apply_update AFTER UPDATE ON pgstream.subscriptions REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION pgstream.apply_subscriptions();

ALTER TABLE pgstream.subscriptions ENABLE ALWAYS TRIGGER apply_update;


--
-- Name: subscriptions b_check; Type: TRIGGER; Schema: pgstream; Owner: -
--

CREATE TRIGGER b_check BEFORE INSERT OR DELETE OR UPDATE ON pgstream.subscriptions FOR EACH ROW EXECUTE FUNCTION pgstream.check_subscription();

ALTER TABLE pgstream.subscriptions ENABLE ALWAYS TRIGGER b_check;


--
-- Name: backfill_jobs check_owner; Type: TRIGGER; Schema: pgstream; Owner: -
--

CREATE TRIGGER check_owner BEFORE INSERT OR UPDATE ON pgstream.backfill_jobs FOR EACH ROW EXECUTE FUNCTION pgstream.check_backfill();


--
-- Name: t !pgstream_16937_row_evaluate; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER "!pgstream_16937_row_evaluate" AFTER INSERT OR DELETE OR UPDATE ON public.t FOR EACH ROW EXECUTE FUNCTION pgstream.capture_16937();

ALTER TABLE public.t ENABLE ALWAYS TRIGGER "!pgstream_16937_row_evaluate";


--
-- Name: t !pgstream_16937_row_store; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER "!pgstream_16937_row_store" AFTER INSERT OR DELETE OR UPDATE ON public.t FOR EACH ROW EXECUTE FUNCTION pgstream.store_events();

ALTER TABLE public.t ENABLE ALWAYS TRIGGER "!pgstream_16937_row_store";


--
-- Name: backfill_jobs backfill_jobs_stream_id_fkey; Type: FK CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.backfill_jobs
    ADD CONSTRAINT backfill_jobs_stream_id_fkey FOREIGN KEY (stream_id) REFERENCES pgstream.streams(id) ON DELETE CASCADE;


--
-- Name: subscriptions subscriptions_stream_id_fkey; Type: FK CONSTRAINT; Schema: pgstream; Owner: -
--

ALTER TABLE ONLY pgstream.subscriptions
    ADD CONSTRAINT subscriptions_stream_id_fkey FOREIGN KEY (stream_id) REFERENCES pgstream.streams(id);


--
-- Name: pgstream_3; Type: PUBLICATION; Schema: -; Owner: -
--

CREATE PUBLICATION pgstream_3 WITH (publish = 'insert, update, delete, truncate', publish_via_partition_root = true);


--
-- Name: pgstream_3 definitions; Type: PUBLICATION TABLE; Schema: pgstream; Owner: -
--

ALTER PUBLICATION pgstream_3 ADD TABLE ONLY pgstream.definitions;


--
-- Name: pgstream_3 events; Type: PUBLICATION TABLE; Schema: pgstream; Owner: -
--

ALTER PUBLICATION pgstream_3 ADD TABLE ONLY pgstream.events;


--
-- Name: pgstream_3 t; Type: PUBLICATION TABLE; Schema: public; Owner: -
--

ALTER PUBLICATION pgstream_3 ADD TABLE ONLY public.t;


--
-- Name: SCHEMA pgstream; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA pgstream TO PUBLIC;


--
-- Name: FUNCTION apply_subscriptions(); Type: ACL; Schema: pgstream; Owner: -
--

REVOKE ALL ON FUNCTION pgstream.apply_subscriptions() FROM PUBLIC;


--
-- Name: FUNCTION follow_ddl(targets oid[]); Type: ACL; Schema: pgstream; Owner: -
--

REVOKE ALL ON FUNCTION pgstream.follow_ddl(targets oid[]) FROM PUBLIC;


--
-- Name: FUNCTION on_ddl(); Type: ACL; Schema: pgstream; Owner: -
--

REVOKE ALL ON FUNCTION pgstream.on_ddl() FROM PUBLIC;


--
-- Name: FUNCTION store_events(); Type: ACL; Schema: pgstream; Owner: -
--

REVOKE ALL ON FUNCTION pgstream.store_events() FROM PUBLIC;


--
-- Name: pgstream_ddl; Type: EVENT TRIGGER; Schema: -; Owner: -
--

CREATE EVENT TRIGGER pgstream_ddl ON ddl_command_end
   EXECUTE FUNCTION pgstream.on_ddl();

ALTER EVENT TRIGGER pgstream_ddl ENABLE ALWAYS;


--
-- Name: pgstream_drop; Type: EVENT TRIGGER; Schema: -; Owner: -
--

CREATE EVENT TRIGGER pgstream_drop ON sql_drop
   EXECUTE FUNCTION pgstream.on_ddl();

ALTER EVENT TRIGGER pgstream_drop ENABLE ALWAYS;


--
-- PostgreSQL database dump complete
--


