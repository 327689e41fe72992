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
  result pgstream.plans := (s.id, 'wal', 'the log has all that it needs', null, '[]');
  obstacle text;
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

  obstacle := coalesce(
    case when s.capture = 'trigger' then 'it asks for a trigger' end,
    case when s.when_clause is not null or s.payload_extensions <> '[]' or s.metadata_extensions <> '[]'
      then 'it has expressions' end,
    pgstream.table_obstacle(s.stream_id, s.relid),
    pgstream.column_obstacle(s.relid,
      case when s.column_names is not null then s.column_names || pgstream.primary_key(s.relid) end));
  if obstacle is not null then
    if being_written then
      perform pgstream.refuse(s.key, format('it cannot be read from the log: %s.', obstacle));
    end if;
    result := (s.id, 'none', obstacle, 'it sends no events', '[]');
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
