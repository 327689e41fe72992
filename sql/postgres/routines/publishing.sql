-- Puts a table in the log for the streams that read it there, and takes it out again.

-- Locks a table against writers without ever queueing them for long or making one the victim of a
-- deadlock: each try gives up well before deadlock_timeout. Ten seconds in all, unless the session
-- has a lock_timeout of its own.
create or replace function pgstream.lock_table(target oid, mode text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  own_timeout text := current_setting('lock_timeout');
  patience interval := coalesce(nullif(own_timeout, '0'), '10s');
  deadline timestamptz := clock_timestamp() + patience;
  slice int := greatest(1, extract(epoch from least(patience, current_setting('deadlock_timeout')::interval / 4)) * 1000);
  statement text := format('lock table %s%s in %%s mode',
    case when (select relkind from pg_class where oid = target) = 'r' then 'only ' end,
    replace(pgstream.qualified_name(target), '%', '%%'));
begin
  -- This lock holds up no writer, and waiting for it in one piece makes autovacuum give way.
  perform set_config('lock_timeout', (extract(epoch from patience) * 1000)::bigint::text, true);
  execute format(statement, 'share update exclusive');
  perform set_config('lock_timeout', slice::text, true);
  loop
    begin
      execute format(statement, mode);
      exit;
    exception when lock_not_available then
      if clock_timestamp() > deadline then
        raise;
      end if;
      perform pg_sleep(0.1);
    end;
  end loop;
  perform set_config('lock_timeout', own_timeout, true);
exception when lock_not_available then
  raise exception 'pgstream could not lock %: another transaction has been using it for over %. Try again when that has ended, or set a longer lock_timeout.',
    pgstream.qualified_name(target), coalesce(nullif(own_timeout, '0'), '10s') using errcode = 'lock_not_available';
end
$$;

-- The streams that read a table from the log.
create or replace function pgstream.log_readers(target oid) returns setof bigint
language sql stable rows 2 set search_path = pg_catalog, pg_temp as $$
  select distinct s.stream_id
  from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
  where s.relid = target and p.capture = 'wal'
$$;

create or replace function pgstream.set_full_identity(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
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
    perform pgstream.lock_table(c.oid, 'access exclusive');
    execute format('alter table only %s replica identity full', pgstream.qualified_name(c.oid));
  end loop;
end
$$;

-- Gives its old identity back to every table that no stream reads from the log any more. One that
-- another publication has, and that would be left with no identity, keeps the full one: its
-- UPDATEs would fail.
create or replace function pgstream.restore_identities() returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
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
    if (select relreplident from pg_class where oid = i.relid) = 'f' and (
        index_name is not null
        or i.identity <> 'n' and exists (select from pg_index where indrelid = i.relid and indisprimary and indimmediate)
        or not exists (select from pgstream.publications_of(i.relid))) then
      perform pgstream.lock_table(i.relid, 'access exclusive');
      execute format('alter table only %s replica identity %s', pgstream.qualified_name(i.relid),
        case when index_name is not null then format('using index %I', index_name)
             when i.identity = 'n' then 'nothing' else 'default' end);
    end if;
    delete from pgstream.identities where relid = i.relid;
  end loop;
end
$$;

create or replace function pgstream.definition(stream bigint, target oid) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
  select jsonb_build_object(
    'version', 1,
    'key', pgstream.primary_key(target),
    'types', pgstream.column_types(target),
    'subscriptions', jsonb_agg(jsonb_build_object(
      'id', s.id, 'key', s.key, 'operation', s.operation, 'columns', s.column_names, 'metadata', s.metadata,
      'expressions', (select coalesce(jsonb_agg(e - 'sql' - 'zulu'), '[]') from jsonb_array_elements(p.expressions) e)
    ) order by s.key collate "C", s.operation collate "C"))
  from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
  where s.stream_id = stream and s.relid = target and p.capture = 'wal'
$$;

create or replace function pgstream.publish(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  readers bigint[] := array(select pgstream.log_readers(target));
  p record;
begin
  if cardinality(readers) > 0 then
    perform pgstream.set_full_identity(target);
  end if;
  for p in
    select pubname, s.id = any (readers) as wanted,
           exists (select from pg_publication_rel where prpubid = pub.oid and prrelid = target) as present
    from pgstream.streams s join pg_publication pub on pub.pubname = 'pgstream_' || s.id
  loop
    continue when p.wanted = p.present;
    execute format('alter publication %I %s table only %s',
      p.pubname, case when p.wanted then 'add' else 'drop' end, pgstream.qualified_name(target));
  end loop;

  insert into pgstream.definitions as d
  select stream, target, pgstream.definition(stream, target) from unnest(readers) stream
  on conflict (stream_id, relid) do update set definition = excluded.definition
  where d.definition::text <> excluded.definition::text;
  delete from pgstream.definitions where relid = target and stream_id <> all (readers);
end
$$;
