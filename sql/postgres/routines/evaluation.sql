-- Computes changes outside of any write, by the code that trigger capture would run: for a preview,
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

-- A block that goes through the rows of a query, and leaves a list of the changes that they give.
-- For each, as pgstream_input, the statements in "setup" set new, old and tg_op. A result has the change
-- as "event" and its row's position in the query as "input"; "error" says why an input could not be set up.
create or replace function pgstream.evaluation_code(
  s pgstream.subscriptions, p pgstream.plans, query text, setup text, most bigint)
returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format('do %L', pgstream.render($code$#variable_conflict use_column
<<pgstream_letter>> declare
  new {{row_type}}; old {{row_type}}; tg_op text := 'INSERT'; tg_relid oid := {{table}};
  pgstream_input record; pgstream_place bigint := 0; pgstream_results jsonb[] := '{}';
begin
  for pgstream_input in {{query}} loop
    exit when cardinality(pgstream_results) >= {{most}};
    pgstream_place := pgstream_place + 1;
    begin
      {{setup}}
    exception when others then
      pgstream_results := pgstream_results || jsonb_build_object('input', pgstream_place, 'error', sqlstate);
      continue;
    end;
    {{capture}};
  end loop;
  perform set_config('pgstream.evaluated', to_jsonb(pgstream_results)::text, true);
end$code$,
    jsonb_build_object(
      'row_type', pgstream.qualified_name(s.relid),
      'table', s.relid::oid,
      'query', query,
      'most', most,
      'setup', setup,
      -- Only the outermost block may have the directive.
      'capture', substr(body, length('#variable_conflict use_column') + 1))))
  from pgstream.capture_body(
    quote_literal(s.table_name),
    quote_literal(s.schema_name),
    pgstream.subscription_code(s, p, pgstream.row_code(s.relid, s.search_path)),
    $code$if pgstream_changes <> '{}' then
    pgstream_results := pgstream_results
      || jsonb_build_object('input', pgstream_place, 'event', concat(pgstream_mark, pgstream_changes[1]));
  end if;$code$) body
$$;

-- Runs such a block as the table's owner, and rolls back all that it did.
create or replace function pgstream.evaluate_as_owner(target oid, code text) returns jsonb
language sql set search_path = pg_catalog, pg_temp as $$
  select pgstream.ask_as_owner(target, format('select pgstream.evaluate(%L)', code))::jsonb
$$;

create or replace function pgstream.results_with_hashes(results jsonb, target oid) returns jsonb
language sql set search_path = pg_catalog, pg_temp as $$
  select coalesce(
    jsonb_agg(
      result || jsonb_strip_nulls(jsonb_build_object('event', pgstream.with_hashes(result ->> 'event', target)))
      order by place),
    '[]')
  from jsonb_array_elements(results) with ordinality r (result, place)
$$;
