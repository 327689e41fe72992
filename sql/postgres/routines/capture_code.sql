-- Writes the code that makes a table's events under trigger capture. It runs with Postgres's own
-- names alone on the search_path, so that nobody can slip an operator of theirs into a writer's
-- session. Only a statement that calls the author's code gets the author's path.

create or replace function pgstream.on_authors_path(schemas name[], statement text) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select format($code$perform set_config('search_path', %L, true); %s perform pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);$code$,
    pgstream.search_path_of(schemas), statement)
$$;

-- The statements that compute a subscription's filter, metadata and extensions.
create or replace function pgstream.expression_code(s pgstream.subscriptions, expressions jsonb) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  code text := '';
  skeleton jsonb := jsonb_build_object('metadata_extensions', s.metadata, 'payload_extensions', '{}'::jsonb);
  e jsonb;
  path text[];
  statement text;
begin
  for e in select jsonb_array_elements(expressions) loop
    code := code || format(E'      pgstream_step := %L;\n', e ->> 'label');
    path := (e ->> 'field') || array(select jsonb_array_elements_text(e -> 'path'));
    statement := format(case when e ->> 'field' = 'when_clause' then 'pgstream_passes := %s;' else 'pgstream_value := pg_catalog.%s;' end, e ->> 'sql');
    if e -> 'depends' <> '[]' or pgstream.has_cast_to_json((e ->> 'type')::oid) then
      statement := pgstream.on_authors_path(s.search_path, statement);
    end if;
    if e ? 'broken' then
      code := code || format(E'      raise exception using message = %L;\n', e ->> 'broken');
    elsif e ->> 'field' = 'when_clause' then
      code := code || format(E'      %s\n      exit pgstream_event when not pgstream_passes;\n', statement);
    else
      skeleton := pgstream.with_path(skeleton, path);
      code := code || format(E'      %s\n      pgstream_computed := jsonb_set(pgstream_computed, %L, coalesce(%s, ''null''));\n', statement, path,
        case when e -> 'zulu' = 'null' then 'pgstream_value' else format('pgstream.zulu(pgstream_value, %L)', e -> 'zulu') end);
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

-- The statements that turn the rows into JSON, once for all of a table's subscriptions. A type's
-- own cast to json runs on the given path.
create or replace function pgstream.row_code(target oid, schemas name[]) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format($code$
        %s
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
        pgstream_head := jsonb_build_object(
          'tg_op', tg_op, 'tg_table_name', tg_table_name, 'tg_table_schema', tg_table_schema,
          'timestamp', floor(extract(epoch from clock_timestamp()) * 1000));$code$,
    case when exists (select from pgstream.columns(target) where pgstream.has_cast_to_json(atttypid))
      then pgstream.on_authors_path(schemas, conversion) else conversion end,
    pgstream.zulu_shape((select reltype from pg_class where oid = target)),
    case when not pgstream.watches_ddl() then format($code$
        if coalesce(pgstream_new, pgstream_old) - %L::text[] <> '{}' then
          pgstream_shape := pgstream.zulu_shape((select c.reltype from pg_class c where c.oid = tg_relid));
        end if;$code$, array(select attname from pgstream.columns(target))) end,
    pgstream.key_code(target, 'coalesce(pgstream_new, pgstream_old)'),
    pgstream.key_code(target, 'pgstream_old'))
  from (values ('pgstream_new := pg_catalog.to_jsonb(new); pgstream_old := pg_catalog.to_jsonb(old);')) c (conversion)
$$;

-- The block that makes one subscription's event. It names no column outside of expressions, so
-- DDL cannot break it. It writes nothing, so its exception handlers cost no transaction id.
create or replace function pgstream.subscription_code(s pgstream.subscriptions, expressions jsonb, row_code text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  -- A cast from text to a date reads day and month in the author's order.
  date_order text := nullif(split_part(s.settings ->> 'datestyle', ', ', 2), 'MDY');
  code text;
begin
  code := format($code$
  <<pgstream_event>> begin
    exit pgstream_event when %1$L <> tg_op and (%1$L <> 'ALL' or tg_op = 'TRUNCATE')%11$s;
    pgstream_failure := null;
    begin
%2$s    exception when others or assert_failure then
      pgstream_failure := pgstream_step || ': ' || sqlerrm;
      pgstream_computed := %3$L;
    end;
    begin
      if pgstream_head is null then%4$s
      end if;
      pgstream_events := pgstream_events || json_build_object(
        'stream_id', %5$s, 'subscription', %6$L, 'source_table', tg_table_schema || '.' || tg_table_name,
        'operation', tg_op, 'row_key', pgstream_key, 'old_key', pgstream_old_key, 'failure', pgstream_failure, 'metadata', pgstream_computed -> 'metadata_extensions',
        'payload', (pgstream_computed -> 'payload_extensions') || pgstream_head
          || jsonb_build_object('tg_name', %6$L, 'new', %7$s, 'old', %8$s))::text;
    exception when others then
      pgstream_events := pgstream_events || pgstream.salvaged_event(
        %5$s, %6$L, %9$L, %10$L, tg_relid, tg_table_schema, tg_table_name, tg_op, pgstream.salvage(tg_relid, new), pgstream.salvage(tg_relid, old), sqlerrm);
    end;
  end;$code$,
    s.operation,
    pgstream.expression_code(s, expressions),
    jsonb_build_object('metadata_extensions', s.metadata, 'payload_extensions', '{}'::jsonb),
    row_code,
    s.stream_id,
    s.key,
    case when s.column_names is null then 'pgstream_new' else format('pgstream.pick(pgstream_new, %L)', s.column_names) end,
    case when s.column_names is null then 'pgstream_old' else format('pgstream.pick(pgstream_old, %L)', s.column_names) end,
    s.column_names,
    s.metadata,
    case when s.operation = 'TRUNCATE' and not pgstream.is_changelog(s) and pgstream.watches_partitions(s.relid) then format(' or tg_relid <> %s', s.relid::oid) end);
  if date_order is null or expressions = '[]' then
    return code;
  end if;
  return format(E'\n  perform set_config(''datestyle'', %L, true);%s\n  perform set_config(''datestyle'', ''MDY'', true);', date_order, code);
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

-- A plan made for one row's values could fold an error away, and so differ from row to row.
create or replace function pgstream.capture_settings() returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format(
    'set search_path = pg_catalog, pg_temp set timezone = ''UTC'' set datestyle = ''ISO, MDY'' set intervalstyle = postgres
     set extra_float_digits = 1 set bytea_output = hex set standard_conforming_strings = on set lc_monetary = %L
     set array_nulls = on set transform_null_equals = off set quote_all_identifiers = off set exit_on_error = off
     set plan_cache_mode = force_generic_plan',
    (select reset_val from pg_settings where name = 'lc_monetary'))
$$;

-- A function body that runs the code, which leaves its events in pgstream_events, and then the ending.
create or replace function pgstream.capture_body(table_name text, schema_name text, code text, ending text) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select format($code$#variable_conflict use_column
declare
  pgstream_table text := %s; pgstream_schema text := %s;
  pgstream_events text[] := '{}'; pgstream_step text; pgstream_failure text; pgstream_key json; pgstream_old_key json;
  pgstream_computed jsonb; pgstream_head jsonb; pgstream_shape jsonb; pgstream_new jsonb; pgstream_old jsonb;
  pgstream_passes boolean; pgstream_value jsonb;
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
