-- Decides how each subscription is captured.

-- A table's subscriptions with their plans, if they have them yet. Each plan is fetched by its
-- key, so that a serializable transaction reads no row of another table.
create or replace function pgstream.planned(target oid)
returns table (subscription pgstream.subscriptions, plan pgstream.plans, operation text, capture text)
language plpgsql stable rows 5 set search_path = pg_catalog, pg_temp as $$
begin
  return query
    select s, p.found, s.operation, (p.found).capture
    from pgstream.subscriptions s, lateral (select (select o from pgstream.plans o where subscription_id = s.id) offset 0) p (found)
    where s.relid = target order by s.stream_id, s.id;
end
$$;

-- Why a stream cannot read this table from the log, or could only at a risk to the application's
-- writes; null if it can.
create or replace function pgstream.table_obstacle(stream bigint, target oid) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select 'the table is unlogged' from pgstream.members(target) where relpersistence <> 'p'
    union all
    (select format('publication "%s" has a column list for the table, so a full replica identity would make its UPDATEs fail', publication)
     from pgstream.publications_of(target) where has_column_list order by 1)
    union all
    select format('column "%s" is virtual, so a full replica identity would make the table''s UPDATEs fail', attname)
    from pgstream.columns(target) where attgenerated = 'v'
    union all
    (select format('publication "%s" leaves out the generated column "%s", so a full replica identity would make the table''s UPDATEs fail', publication, attname)
     from pgstream.columns(target), pgstream.publications_of(target)
     where attgenerated = 's' and not sends_generated and current_setting('server_version_num')::int >= 180000 order by 1)
    union all
    select format('the log gives its changes to %s, which this stream also reads', pgstream.qualified_name(parent))
    from pgstream.lineage(target) parent where parent <> target and stream in (select pgstream.log_readers(parent))
    limit 1);
end
$$;

-- Why the log cannot give one of these columns as to_jsonb would; null if it can give them all.
create or replace function pgstream.column_obstacle(target oid, names text[]) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select format(case when is_missing then 'column "%s" is generated, and the log lacks such columns before Postgres 18'
                       else 'the type of column "%s" has its own cast to json, which only Postgres can run' end, attname)
    from pgstream.columns(target), lateral (values (attgenerated <> '' and current_setting('server_version_num')::int < 180000)) g (is_missing)
    where (names is null or attname = any (names)) and (is_missing or atttypid >= 16384 and pgstream.has_cast_to_json(atttypid))
    order by is_missing desc limit 1);
end
$$;

-- All that an expression can see of a table, a view, a function or a type. Of an enum that is only
-- the labels which the text may name, so that a new label compiles nothing.
create or replace function pgstream.describe_dependency(object oid, sources text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return concat_ws('/', object, pgstream.qualified_name(object),
    (select (oid::regprocedure, prorettype, provolatile, proisstrict)::text from pg_proc where oid = object),
    (select (oid::regtype, pgstream.has_cast_to_json(oid), pgstream.zulu_shape(oid))::text from pg_type where oid = object),
    array(select (oid, enumlabel)::text from pg_enum where enumtypid = object and strpos(sources, substring(enumlabel from '^[A-Za-z0-9 _-]*')) > 0 order by oid),
    array(select (attname, atttypid, attcollation)::text from pgstream.columns(coalesce((select nullif(typrelid, 0) from pg_type where oid = object), object))));
end
$$;

-- A digest of what a plan's expressions rest on. They are compiled again only when it changes.
create or replace function pgstream.basis(s pgstream.subscriptions, p pgstream.plans) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  objects oid[] := p.depends;
  described text;
begin
  if p.expressions = '[]' then
    return '';
  elsif p.awaits <> '{}' then
    objects := objects || array(
      select oid from pg_class where relname = any (p.awaits::name[]) and relpersistence <> 't'
      union select oid from pg_proc where proname = any (p.awaits::name[])
      union select oid from pg_type where typname = any (p.awaits::name[]) and typrelid = 0 order by 1);
  end if;
  if objects <> '{}' then
    described := concat(
      array(select pgstream.describe_dependency(o, concat(s.when_clause, s.payload_extensions, s.metadata_extensions)) from unnest(objects) o),
      array(select key from jsonb_object_keys(pgstream.column_types(s.relid)) key where key::oid = any (objects)));
  end if;
  return encode(sha256(convert_to(concat(s.relid::oid, described,
    (select (relowner, case when p.columns is null then (relnamespace, relname) end)::text from pg_class where oid = s.relid),
    array(select (attnum, attname, atttypid, atttypmod, attcollation, attgenerated)::text from pg_attribute
          where attrelid = s.relid and attnum > 0 and not attisdropped and (p.columns is null or attname = any (p.columns)) order by attnum)), getdatabaseencoding())), 'hex');
end
$$;

-- The plan with its expressions compiled. One that fails is refused if it is being written.
create or replace function pgstream.compile_all(s pgstream.subscriptions, being_written boolean, inout p pgstream.plans)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  e record;
  compiled jsonb;
  hint text;
  may_pass boolean := false;
begin
  select '[]', '{}', '{}', '{}', false into p.expressions, p.depends, p.columns, p.awaits, p.broken;
  for e in select * from pgstream.expressions_of(s) loop
    begin
      compiled := pgstream.compile(s, e.field = 'when_clause', e.source);
    exception when lock_not_available or deadlock_detected or serialization_failure then
      raise;
    when others or assert_failure then
      get stacked diagnostics hint = pg_exception_hint;
      -- Only a fault in a name, a type or a literal is sure to last until the basis changes.
      may_pass := may_pass or sqlstate = '42501' or sqlstate !~ '^(42|22|0A|3F)';
      compiled := jsonb_build_object('broken', pgstream.explain_error(s.relid, e.source, sqlstate, sqlerrm, hint));
    end;
    if compiled ? 'broken' and being_written then
      perform pgstream.refuse(s.key, format('%s: %s', e.label, compiled ->> 'broken'));
    elsif being_written and e.field = 'metadata_extensions' and e.path = '{topic}' then
      perform pgstream.check_topic(s, compiled);
    elsif compiled ? 'broken' then
      p.broken := true;
      p.awaits := p.awaits || array(select distinct coalesce(m[1], lower(m[2])) from regexp_matches(e.source, '"([^"]+)"|(\w+)', 'g') m);
    end if;
    p.depends := p.depends || array(select jsonb_array_elements_text((compiled -> 'depends') || (compiled -> 'named_types'))::oid);
    p.columns := case when p.columns is not null and jsonb_typeof(compiled -> 'reads') = 'array'
      then p.columns || array(select jsonb_array_elements_text(compiled -> 'reads')) end;
    p.expressions := p.expressions || (compiled || jsonb_build_object('field', e.field, 'path', e.path, 'label', e.label));
  end loop;
  if p.expressions <> '[]' then
    -- An array or a domain stands for what it is made of too. A whole row stands for every column's type.
    p.depends := array(
      select unnest(p.depends)
      union
      select key::oid from jsonb_object_keys(pgstream.describe_types(
        p.depends || array(select atttypid from pgstream.columns(s.relid) where p.columns is null))) key
      where key::oid >= 16384 order by 1);
  end if;
  p.basis := case when not may_pass then pgstream.basis(s, p) end;
end
$$;

-- A subscription that is being written is refused if it cannot work. One that DDL has overtaken
-- goes on as well as it can, and its plan says what is wrong.
create or replace function pgstream.plan(s pgstream.subscriptions, former pgstream.plans, being_written boolean, table_obstacle text)
returns pgstream.plans
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  missing text;
  relative oid;
  result pgstream.plans := former;
  obstacle text;
begin
  if s.column_names is not null then
    missing := (select wanted from unnest(s.column_names) wanted where wanted not in (select attname::text from pgstream.columns(s.relid)) limit 1);
  end if;
  if being_written then
    relative := (
      select relid from pgstream.subscriptions
      where relid = any (array(select pgstream.family(s.relid) union select pgstream.lineage(s.relid))::regclass[])
        and relid <> s.relid and stream_id + 0 = s.stream_id limit 1);
    if missing is not null then
      perform pgstream.refuse(s.key, pgstream.no_such_column(s.relid, missing));
    elsif relative is not null then
      perform pgstream.refuse(s.key, format(
        'this stream already subscribes %s, and the log cannot tell a partition from its parent. Use another stream.',
        pgstream.qualified_name(relative)));
    end if;
    -- Writing it settles what was to be noticed.
    result := null;
  end if;
  result.subscription_id := s.id;
  result.owner := pg_get_userbyid(pgstream.owner_of(s.relid));
  if result.basis is null or result.basis <> pgstream.basis(s, result) then
    result := pgstream.compile_all(s, being_written, result);
  end if;

  select 'wal', 'the log has all that it needs',
         coalesce(min('its events go to the dead-letter topic, because DDL broke ' || (e ->> 'label') || ': ' || (e ->> 'broken')),
                  'column "' || missing || '" was dropped or renamed, and events go out without it'),
         (array_agg((e ->> 'label') || ' ' || (e ->> 'obstacle')) filter (where e ? 'obstacle'))[1]
  into result.capture, result.reason, result.problem, obstacle
  from jsonb_array_elements(result.expressions) e;
  obstacle := coalesce(
    case when s.capture = 'trigger' then 'it asks for a trigger' end,
    obstacle,
    case when result.broken and former.capture = 'trigger' then former.reason end,
    table_obstacle,
    case when s.format = 'pgstream' then pgstream.column_obstacle(s.relid,
      case when s.column_names is not null then s.column_names || pgstream.primary_key(s.relid) end) end,
    -- Postgres copies triggers to a new partition, but not the replica identity.
    case when s.capture = 'auto' and s.format = 'pgstream' and (select relkind from pg_class where oid = s.relid) = 'p' and not pgstream.watches_ddl()
      then 'a new partition would lack the full replica identity until the job noticed it' end);
  if obstacle is not null and s.format <> 'pgstream' then
    if being_written then
      perform pgstream.refuse(s.key, format('%s''s format is always read from the log, but %s. Use the format pgstream.', initcap(s.format collate "C"), obstacle));
    end if;
    result.capture := 'none';
    result.reason := obstacle;
    result.problem := format('it sends no events, since %s''s format cannot use a trigger', initcap(s.format collate "C"));
  elsif obstacle is not null and being_written and s.capture = 'wal' then
    perform pgstream.refuse(s.key, format('it cannot be read from the log: %s. Set capture to auto.', obstacle));
  elsif obstacle is not null then
    result.capture := 'trigger';
    result.reason := obstacle;
  end if;
  return result;
end
$$;

-- Problems that come from other tables. They are not stored, so those tables' DDL writes nothing here.
create or replace view pgstream.problems_nearby as
select s.id, s.key, s.relid, nearby.problem
from pgstream.subscriptions s, lateral (
  (select format('the rows of %s, which inherits from its table, send no events; subscribe that table too', pgstream.qualified_name(inhrelid))
   from pg_inherits
   where inhparent = s.relid and (select relkind from pg_class where oid = s.relid) = 'r'
     and s.stream_id <> all (array(
       select stream_id from pgstream.subscriptions where relid = inhrelid and (operation = s.operation or operation = 'ALL' and s.operation <> 'TRUNCATE')))
   limit 1)
  union all
  (select format('the log lacks the rows of %s, which is a foreign table; set capture to trigger', pgstream.qualified_name(oid))
   from pgstream.members(s.relid) where relkind = 'f' and (select capture from pgstream.plans where subscription_id = s.id) = 'wal' limit 1)
  union all
  select format('it followed its table to a new name, and the table that is now named %s sends no events; set table_name to move it back, or write it unchanged to stay',
           pgstream.qualified_name(heir))
  from pgstream.plans, pgstream.table_named(former_schema, former_table) heir
  where subscription_id = s.id and former_table is not null and heir <> s.relid
    and (s.stream_id, s.key)::text <> all (array(select (stream_id, key)::text from pgstream.subscriptions where relid = heir))
) nearby (problem);

create or replace view pgstream.subscription_status as
select s.key, case when is_gone then 'none' else p.capture end as capture,
       concat_ws('; ', case when is_gone then 'its table was dropped' else p.reason end, found.problem,
         case when not pgstream.watches_ddl() then
           'with no event trigger, DDL other than adding or dropping a column applies when the running job notices it'
         end) as reason,
       found.problem, s.stream_id, s.schema_name, s.table_name, s.operation, s.id
from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id,
  lateral (values (pgstream.qualified_name(s.relid) is null)) gone (is_gone),
  lateral (values (nullif(concat_ws('; ',
    case when is_gone then 'it sends no events until it is written again, or its owner creates a table of that name' else p.problem end,
    p.lapse,
    (select string_agg(problem, '; ') from pgstream.problems_nearby where id = s.id),
    (select 'DDL on its table has yet to be followed, since ' || reason from pgstream.unfollowed where relid = s.relid::oid limit 1),
    (select format('%s is unlogged or lacks its full replica identity, until the running job notices', pgstream.qualified_name(oid))
     from pgstream.members(s.relid) where p.capture = 'wal' and relkind = 'r' and (relreplident <> 'f' or relpersistence <> 'p') limit 1)), ''))) found (problem);
