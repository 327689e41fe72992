-- An example of the trigger function that routines/capture_code.sql generates. It is not installed.
-- RoutinesIT runs the statements in the comment below and compares the result with this file, in which the
-- table's oid is 16384. To write it again: mvn verify -Dit.test=RoutinesIT -Drewrite
/*
create table orders (id int primary key, status text, total numeric, paid_at timestamptz);

insert into pgstream.subscriptions
  (stream_id, key, schema_name, table_name, operation, capture, when_clause, payload_extensions)
values (1, 'order-paid', 'public', 'orders', 'UPDATE', 'trigger', 'new.status = ''paid''',
  '[{"json_path": "cents", "expression": "new.total * 100"}]');
*/
CREATE OR REPLACE FUNCTION pgstream.capture_16384()
 RETURNS trigger
 LANGUAGE plpgsql
 SET search_path TO 'pg_catalog', 'pg_temp'
 SET "TimeZone" TO 'UTC'
 SET "DateStyle" TO 'ISO, MDY'
 SET "IntervalStyle" TO 'postgres'
 SET extra_float_digits TO '1'
 SET bytea_output TO 'hex'
 SET standard_conforming_strings TO 'on'
 SET lc_monetary TO 'C'
 SET array_nulls TO 'on'
 SET transform_null_equals TO 'off'
 SET quote_all_identifiers TO 'off'
 SET exit_on_error TO 'off'
 SET plan_cache_mode TO 'force_generic_plan'
AS $function$#variable_conflict use_column
declare
  pgstream_table text := tg_table_name; pgstream_schema text := tg_table_schema;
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
  begin
    <<pgstream_subscription>> begin
      exit pgstream_subscription when not (tg_op = 'UPDATE');
      pgstream_failure := null;
      pgstream_wanted := false;
      <<pgstream_change>> begin
        pgstream_computed := '{"payload_extensions": {"cents": null}, "metadata_extensions": null}';
        pgstream_step := 'when_clause';
        pgstream_passes := (((new).status = 'paid'::text) IS TRUE);
        exit pgstream_change when not pgstream_passes;
        pgstream_step := 'payload_extensions "cents"';
        pgstream_value := pg_catalog.to_jsonb(COALESCE(((new).total * (100)::numeric)));
        pgstream_computed := jsonb_set(pgstream_computed, '{payload_extensions,cents}',
          coalesce(pgstream_value, 'null'));
        pgstream_wanted := true;
      exception when others or assert_failure then
        pgstream_failure := pgstream_step || ': ' || sqlerrm;
        pgstream_is_routed := starts_with(pgstream_step, 'payload');
        pgstream_computed := jsonb_build_object('payload_extensions', null, 'metadata_extensions',
          case when pgstream_is_routed then pgstream_computed -> 'metadata_extensions' else NULL::jsonb end);
        pgstream_wanted := true;
      end;
      exit pgstream_subscription when not pgstream_wanted;
      begin
        if pgstream_head is null then
          if tg_op in ('INSERT', 'UPDATE') then
            pgstream_new := pg_catalog.to_jsonb(new);
            pgstream_new := case
              when pgstream_new ?& '{paid_at}'::text[] then pgstream_new || jsonb_build_object(
                'paid_at', case when jsonb_typeof(pgstream_new -> 'paid_at') = 'string'
                  then to_jsonb(replace(pgstream_new ->> 'paid_at', '+00:00', 'Z'))
                  else pgstream_new -> 'paid_at' end)
              when true then pgstream.with_z_suffix(pgstream_new, '{"paid_at": true}')
              else pgstream_new
            end;
          end if;
          if tg_op in ('DELETE', 'UPDATE') then
            pgstream_old := pg_catalog.to_jsonb(old);
            pgstream_old := case
              when pgstream_old ?& '{paid_at}'::text[] then pgstream_old || jsonb_build_object(
                'paid_at', case when jsonb_typeof(pgstream_old -> 'paid_at') = 'string'
                  then to_jsonb(replace(pgstream_old ->> 'paid_at', '+00:00', 'Z'))
                  else pgstream_old -> 'paid_at' end)
              when true then pgstream.with_z_suffix(pgstream_old, '{"paid_at": true}')
              else pgstream_old
            end;
          end if;
          pgstream_key := case when tg_op <> 'TRUNCATE'
            then concat('{"id" : ', coalesce(coalesce(pgstream_new, pgstream_old) -> 'id', 'null'), '}') end;
          if tg_op = 'UPDATE' then
            pgstream_old_key := nullif(concat('{"id" : ', coalesce(pgstream_old -> 'id', 'null'), '}'), pgstream_key);
          end if;
          pgstream_head := concat(', "table": [', to_json(tg_table_schema), ', ', to_json(tg_table_name),
            '], "time": ', floor(date_part('epoch', clock_timestamp()) * 1000)::bigint);
        end if;
        pgstream_changes := pgstream_changes || concat(
          '{"stream_id" : 1, "subscription" : "order-paid", "source_table" : ',
          to_json(tg_table_schema || '.' || tg_table_name), ', "operation" : "', tg_op,
          '", "row_key" : ', coalesce(pgstream_key, 'null'),
          ', "old_key" : ', coalesce(pgstream_old_key, 'null'),
          ', "failure" : ' || to_json(pgstream_failure)::text,
          E'\n, "metadata" : ',
          E'{"pgstream-change": {"schema": "{\\"id\\":\\"00000000-0000-0000-0000-000000000001\\",'
            '\\"key\\":[[\\"id\\",1,23,-1]],'
            '\\"format\\":\\"pgstream\\",\\"columns\\":[[\\"id\\",1,23,-1],'
            '[\\"status\\",2,25,-1],'
            '[\\"total\\",3,1700,-1],'
            '[\\"paid_at\\",4,1184,-1]],'
            '\\"extensions\\":[\\"cents\\"]}"',
          pgstream_head, null,
          case when pgstream_failure is not null then ', "code": "expression"' end,
          coalesce('}, ' || substr(nullif(pgstream_computed ->> 'metadata_extensions', '{}'), 2), '}}'),
          ', "payload" : ', '{"new": ', coalesce(pgstream_new, 'null'), ', "old": ', coalesce(pgstream_old, 'null'),
          ', "extensions": ', pgstream_computed -> 'payload_extensions', '}', '}');
      exception when others then
        pgstream_changes := pgstream_changes || pgstream.salvaged_change(
          stream => 1, subscription => 'order-paid', names => NULL, key_columns => '{id}',
          metadata => pgstream_computed -> 'metadata_extensions', rules => null, upsert => null,
          row_schema => E'{"pgstream-change": {"schema": "{\\"id\\":\\"00000000-0000-0000-0000-000000000001\\",'
            '\\"key\\":[[\\"id\\",1,23,-1]],'
            '\\"format\\":\\"pgstream\\",\\"columns\\":[[\\"id\\",1,23,-1],'
            '[\\"status\\",2,25,-1],'
            '[\\"total\\",3,1700,-1],'
            '[\\"paid_at\\",4,1184,-1]],'
            '\\"extensions\\":[\\"cents\\"]}"',
          schema_name => tg_table_schema, table_name => tg_table_name, operation => tg_op, error => sqlerrm,
          whole_new => pgstream.salvage(tg_relid, new), whole_old => pgstream.salvage(tg_relid, old));
      end;
    end;
  end;
  pgstream_step := set_config('pgstream.captured', coalesce(
    pgstream_mark || nullif(array_to_string(pgstream_changes, E'\x1e' || pgstream_mark), ''),
    array_to_string(pgstream_changes, E'\x1e'),
    ''), true);
  return null;
end$function$
