-- Writes the code that captures a table's changes under trigger capture. It runs with Postgres's own
-- names alone on the search_path, so that nobody's own operator can run in a writer's
-- session. Only a statement that calls the author's code gets the author's path.

create or replace function pgstream.on_authors_path(schemas name[], statement text) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select pgstream.render($code$perform set_config('search_path', {{path:L}}, true);
        {{statement}}
        perform pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);$code$,
    jsonb_build_object('path', pgstream.search_path_of(schemas), 'statement', statement))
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
  -- In the job's order: the route comes before the value.
  for e in
    select value from jsonb_array_elements(expressions) with ordinality
    order by starts_with(value ->> 'field', 'payload'), ordinality
  loop
    code := code || format(E'        pgstream_step := %L;\n', e ->> 'label');
    path := (e ->> 'field') || array(select jsonb_array_elements_text(e -> 'path'));
    statement := format(
      case when e ->> 'field' = 'when_clause' then 'pgstream_passes := %s;' else 'pgstream_value := pg_catalog.%s;' end,
      e ->> 'sql');
    if e -> 'depends' <> '[]' or pgstream.has_cast_to_json((e ->> 'type')::oid) then
      statement := pgstream.on_authors_path(s.search_path, statement);
    end if;
    if e ? 'broken' then
      code := code || format(E'        raise exception using message = %L;\n', e ->> 'broken');
    elsif e ->> 'field' = 'when_clause' then
      code := code || format(E'        %s\n        exit pgstream_change when not pgstream_passes;\n', statement);
    else
      skeleton := pgstream.with_path(skeleton, path);
      code := code || format(E'        %s\n', statement) || format(
        E'        pgstream_computed := jsonb_set(pgstream_computed, %L,\n          coalesce(%s, ''null''));\n',
        path,
        case
          when e -> 'timestamptz_paths' = 'null' then 'pgstream_value'
          else format('pgstream.with_z_suffix(pgstream_value, %L)', e -> 'timestamptz_paths')
        end);
    end if;
  end loop;
  return format(E'        pgstream_computed := %L;\n', skeleton) || code;
end
$$;

-- For an upsert format: the statements that work out where the old row was sent, if it was. The
-- expressions see it as "new". A filter that only Postgres can evaluate is skipped, since its result
-- may have been different when the old row was written.
create or replace function pgstream.former_route_code(s pgstream.subscriptions, expressions jsonb) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.render($code$
      pgstream_former := null;
      if tg_op in ('UPDATE', 'DELETE') then
        <<pgstream_expression>> declare
          new alias for old; old alias for old; tg_op alias for tg_op;
          tg_table_name alias for pgstream_table; tg_table_schema alias for pgstream_schema;
        begin
          <<pgstream_change>> begin
{{filter}}{{route}}            pgstream_former :=
              coalesce(nullif(pgstream_computed -> 'metadata_extensions', 'null'), '{}');
          end;
        exception when others or assert_failure then
          null; -- A row that cannot be routed now was a dead letter then.
        end;
      end if;$code$,
    jsonb_build_object(
      'filter', case when filters <> '[]' then pgstream.render($code$            begin
{{filter}}            exception when others or assert_failure then
              null; -- That row was a dead letter, but an earlier one may have been sent.
            end;
$code$, jsonb_build_object('filter', pgstream.expression_code(s, filters))) end,
      'route', pgstream.expression_code(
        s, jsonb_path_query_array(expressions, '$[*] ? (@.field == "metadata_extensions")'))))
  from jsonb_path_query_array(
    expressions, '$[*] ? (@.field == "when_clause" && !exists(@.obstacle) && !exists(@.broken))') filters
$$;

-- The statements that evaluate a subscription's expressions, and leave if there is nothing to send.
create or replace function pgstream.selection_code(s pgstream.subscriptions, p pgstream.plans) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.render($code${{former_route}}
      pgstream_failure := null;
      pgstream_wanted := false;
      <<pgstream_change>> begin{{skip_removed_rows}}
{{expressions}}        pgstream_wanted := true;
      exception when others or assert_failure then
        pgstream_failure := pgstream_step || ': ' || {{error}};
        pgstream_is_routed := starts_with(pgstream_step, 'payload');
        pgstream_computed := jsonb_build_object('payload_extensions', null, 'metadata_extensions',
          case when pgstream_is_routed then pgstream_computed -> 'metadata_extensions' else {{metadata:L}}::jsonb end);
        pgstream_wanted := true;
      end;
      exit pgstream_subscription when not pgstream_wanted{{and_no_tombstone}};$code$,
    jsonb_build_object(
      'former_route', case when is_upsert then pgstream.former_route_code(s, p.expressions) end,
      'skip_removed_rows', case when is_upsert then format($code$
        pgstream_computed := %L;
        exit pgstream_change when tg_op in ('DELETE', 'TRUNCATE');$code$,
        jsonb_build_object('metadata_extensions', s.metadata, 'payload_extensions', null)) end,
      'expressions', pgstream.expression_code(s, p.expressions),
      'error', case
        when p.expressions @> '[{"withholds_error": true}]' then $code$case when pgstream_step = 'when_clause'
          then 'it failed, and the error is withheld since it could quote a secret' else sqlerrm end$code$
        else 'sqlerrm'
      end,
      'metadata', s.metadata::text,
      'and_no_tombstone', case when is_upsert then ' and pgstream_former is null and tg_op <> ''TRUNCATE''' end))
  from pgstream.is_upsert(s) is_upsert
$$;

-- The block that captures one subscription's changes. It names no column outside of expressions, so
-- DDL cannot break it. It writes nothing, so its exception handlers cost no transaction id.
create or replace function pgstream.subscription_code(s pgstream.subscriptions, p pgstream.plans, row_code text)
returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  -- A cast from text to a date reads day and month in the author's order.
  date_order text := nullif(split_part(s.settings ->> 'datestyle', ', ', 2), 'MDY');
  is_upsert boolean := pgstream.is_upsert(s);
  is_computed boolean := is_upsert or p.expressions <> '[]';
  code text;
begin
  code := pgstream.render($code$
    <<pgstream_subscription>> begin
      exit pgstream_subscription when not ({{is_covered}});{{skip_partitions}}{{selection}}{{secrets}}
      begin
        if pgstream_head is null then{{rows}}
        end if;{{sent_rows}}
        pgstream_changes := pgstream_changes || {{change}};
      exception when others then
        pgstream_changes := pgstream_changes || pgstream.salvaged_change(
          stream => {{stream}}, subscription => {{key:L}}, names => {{columns:L}}, key_columns => {{key_columns:L}},
          metadata => {{metadata}}, rules => {{rules}}, upsert => {{upsert}},
          row_schema => {{schema}},
          schema_name => tg_table_schema, table_name => tg_table_name, operation => tg_op, error => {{error}},
          whole_new => pgstream.salvage(tg_relid, new), whole_old => pgstream.salvage(tg_relid, old));
      end;
    end;$code$,
    jsonb_build_object(
      'is_covered',
        case when s.operation <> 'ALL' then format('tg_op = %L', s.operation) else 'tg_op <> ''TRUNCATE''' end
        || case when is_upsert and pgstream.reads_old_rows(s) then ' or tg_op = ''TRUNCATE''' else '' end,
      'skip_partitions', case
        when s.operation = 'INSERT' or pgstream.is_changelog(s) then null
        when pgstream.watches_partitions(s.relid)
          then format(E'\n      exit pgstream_subscription when tg_op = ''TRUNCATE'' and tg_relid <> %s;', s.relid::oid)
      end,
      'selection', case when is_computed then pgstream.selection_code(s, p) end,
      'secrets', pgstream.hidden_code(s, p.secrets),
      'rows', row_code,
      'sent_rows', pgstream.view_code(s, p),
      'change', pgstream.change_code(s, p, is_computed),
      'stream', s.stream_id,
      'key', s.key,
      'columns', p.column_names::text,
      'key_columns', p.key_columns::text,
      'metadata',
        case when is_computed then 'pgstream_computed -> ''metadata_extensions''' else quote_nullable(s.metadata) end,
      'schema', pgstream.row_schema_code(s, p),
      'upsert', pgstream.upsert_code(s, p),
      'rules', case when p.secrets is null then 'null' else 'pgstream_rules' end,
      -- Postgres's error message can quote a value.
      'error', case when p.secrets is null then 'sqlerrm' else '''SQLSTATE '' || sqlstate' end));
  if p.sent_as is not null then
    code := format($code$
    declare pgstream_own_name text[] := array[pgstream_schema, pgstream_table]; begin
      pgstream_schema := %L; pgstream_table := %L; pgstream_head := null;%s
      pgstream_schema := pgstream_own_name[1]; pgstream_table := pgstream_own_name[2]; pgstream_head := null;
    end;$code$, p.sent_as[1], p.sent_as[2], code);
  end if;
  if date_order is null or p.expressions = '[]' then
    return code;
  end if;
  return format($code$
    perform set_config('datestyle', %L, true);%s
    perform set_config('datestyle', 'MDY', true);$code$, date_order, code);
end
$$;

-- A trigger's rows have null in a virtual column, so these statements compute it.
create or replace function pgstream.virtual_code(target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select string_agg(pgstream.render($code$
    begin
      if tg_op <> {{absent_in:L}} then
        {{side:I}}.{{column:I}} := (select {{expression}} from (select {{side:I}}.*) pgstream_row);
      end if;
    exception when others then
      null; -- The column stays null, as reading it would fail.
    end;$code$,
    jsonb_build_object(
      'absent_in', absent_in, 'side', side, 'column', attname, 'expression', pg_get_expr(adbin, adrelid))), '')
  from pgstream.columns(target) join pg_attrdef on (adrelid, adnum) = (attrelid, attnum),
    (values ('new', 'DELETE'), ('old', 'INSERT')) sides (side, absent_in)
  where attgenerated = 'v'
$$;

-- The settings of a capture function. Plans are generic, since constant folding in a plan made for one
-- row's values could hide an error that another row raises.
create or replace function pgstream.capture_settings() returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format(
    'set search_path = pg_catalog, pg_temp set timezone = ''UTC'' set datestyle = ''ISO, MDY''
     set intervalstyle = postgres set extra_float_digits = 1 set bytea_output = hex
     set standard_conforming_strings = on set lc_monetary = %L set array_nulls = on set transform_null_equals = off
     set quote_all_identifiers = off set exit_on_error = off set plan_cache_mode = force_generic_plan',
    (select reset_val from pg_settings where name = 'lc_monetary'))
$$;

-- A function body that runs the code, which leaves its changes in pgstream_changes, and then the ending.
-- That must put pgstream_mark, if it is set, before each change, for with_hashes.
create or replace function pgstream.capture_body(table_name text, schema_name text, code text, ending text) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select pgstream.render($code$#variable_conflict use_column
declare
  pgstream_table text := {{table_name}}; pgstream_schema text := {{schema_name}};
  -- The rows and their keys, shared by all subscriptions.
  pgstream_new jsonb; pgstream_old jsonb; pgstream_key text; pgstream_old_key text; pgstream_head text;
  -- The same without the columns that the current subscription leaves out.
  pgstream_sent_new jsonb; pgstream_sent_old jsonb; pgstream_sent_key text; pgstream_sent_old_key text;
  pgstream_rules jsonb; pgstream_mark text;
  -- The results of its expressions.
  pgstream_step text; pgstream_passes boolean; pgstream_value jsonb; pgstream_computed jsonb;
  pgstream_failure text; pgstream_is_routed boolean; pgstream_wanted boolean; pgstream_former jsonb;
  pgstream_changes text[];
begin
  -- Inside a subquery, an expression names these through the block's label.
  <<pgstream_expression>> declare
    new alias for new; old alias for old; tg_op alias for tg_op;
    tg_table_name alias for pgstream_table; tg_table_schema alias for pgstream_schema;
  begin{{code}}
  end;
  {{ending}}
end$code$,
    jsonb_build_object('table_name', table_name, 'schema_name', schema_name, 'code', code, 'ending', ending))
$$;
