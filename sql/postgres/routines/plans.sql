-- Decides how each subscription is captured.

-- Why a stream cannot read this table from the log, or could only at a risk to the application's
-- writes; null if it can.
create or replace function pgstream.table_obstacle(stream bigint, target oid) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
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

-- Why the log cannot give one of these columns as to_jsonb would; null if it can give them all.
create or replace function pgstream.column_obstacle(target oid, names text[]) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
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
$$;

-- A subscription that is being written is refused if it cannot work. One that DDL has overtaken
-- goes on as well as it can, and its plan says what is wrong.
create or replace function pgstream.plan(s pgstream.subscriptions, being_written boolean) returns pgstream.plans
language plpgsql set search_path = pg_catalog, pg_temp as $$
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

create or replace view pgstream.subscription_status as
select s.key, p.capture, concat_ws('; ', p.reason, p.problem,
         case when not pgstream.watches_ddl() then
           'with no event trigger, DDL other than adding or dropping a column applies when the running job notices it'
         end) as reason,
       p.problem, s.stream_id, s.schema_name, s.table_name, s.operation, s.id
from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id;
