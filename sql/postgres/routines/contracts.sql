-- A subscription with a contract has the event trigger refuse DDL that would change its events' shape.

-- The columns that it sends, keys its events by or reads in an expression.
create or replace function pgstream.promise(s pgstream.subscriptions, p pgstream.plans) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
  select jsonb_build_object('key', s.key, 'id', s.id, 'table', s.relid::oid, 'name', pgstream.qualified_name(s.relid),
    'primary_key', case when 'key' not in (select pgstream.metadata_keys(s)) then pgstream.primary_key(s.relid) end, 'columns', array(
    select jsonb_build_object('name', attname, 'number', attnum, 'type', atttypid, 'modifier', atttypmod, 'type_name', format_type(atttypid, atttypmod))
    from pgstream.columns(s.relid)
    where p.columns is null or attname = any (p.columns || pgstream.visible_key(s.relid, p.secrets))
      or s.format = 'debezium' and attname = any ((pgstream.unique_key(s.relid)).names)
      or s.payload_expression is null and s.operation <> 'TRUNCATE' and (s.column_names is null or attname = any (s.column_names))
        and pgstream.hidden(s.relid, p.secrets) -> attname::text is distinct from 'null'))
$$;

create or replace function pgstream.promises_on(targets oid[]) returns jsonb[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return array(select (plan).promised from unnest(targets) t, pgstream.planned(t) where (plan).promised is not null);
end
$$;

-- Fails the statement unless each subscription's table has what was promised. Numbers count only in
-- the table that they are from, which one that was swapped in or restored from a dump is not.
create or replace function pgstream.keep_promises(promises jsonb[]) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  promise jsonb;
  target oid;
  breach text;
begin
  foreach promise in array promises loop
    target := (select relid from pgstream.subscriptions where id = (promise ->> 'id')::uuid);
    -- A pattern's subscription ends when its table is renamed out of the match.
    target := coalesce(target, (promise ->> 'table')::oid);
    breach := case when pgstream.qualified_name(target) is null then 'drop its table ' || (promise ->> 'name') else (
      select format('%s the column "%s" of %s',
               case when a.attname is null then 'drop' when a.attname <> c.name then 'rename' else 'change the type of' end, c.name, promise ->> 'name')
      from jsonb_to_recordset(promise -> 'columns') c (name name, number int, type oid, modifier int, type_name text)
      cross join lateral (values (target = (promise ->> 'table')::oid)) t (is_same)
      left join pgstream.columns(target) a on case when is_same then a.attnum = c.number else a.attname = c.name end
      where a.attname is distinct from c.name
        or case when is_same then (a.atttypid, a.atttypmod) <> (c.type, c.modifier) else format_type(a.atttypid, a.atttypmod) <> c.type_name end
      limit 1) end;
    if breach is null and promise -> 'primary_key' not in ('null', to_jsonb(pgstream.primary_key(target))) then
      breach := format('change the primary key of %s, which keys its events', promise ->> 'name');
    end if;
    if breach is not null then
      raise exception 'Subscription "%" has a contract, and this statement would %. To lift it: update pgstream.subscriptions set contract = false where key = %;',
        promise ->> 'key', breach, quote_literal(promise ->> 'key') using errcode = 'PGS02';
    end if;
  end loop;
end
$$;
