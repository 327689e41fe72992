-- Puts a table in the log for the streams that read it there, and takes it out again.

-- Locks tables against writers, all or none, without queueing writers for long or making one the
-- victim of a deadlock. A try ends well before deadlock_timeout, and does not wait at all while
-- someone waits for this session. Ten seconds in all, unless the session has a lock_timeout.
create or replace function pgstream.lock_tables(against_writers oid[], against_all oid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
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

create or replace function pgstream.publication_version(stream bigint) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select jsonb_build_array(to_jsonb(p) - 'pubowner', pubowner, xmin::text)::text from pg_publication p where pubname = 'pgstream_' || stream
$$;

-- Records the stream's publication as it now is, right after pgstream has made it.
create or replace function pgstream.note_publication(stream bigint) returns void
language sql set search_path = pg_catalog, pg_temp as $$
  update pgstream.streams set publication_version = pgstream.publication_version(stream) where id = stream;
  delete from pgstream.published where stream_id = stream;
  insert into pgstream.published
  select stream, prrelid, r.oid from pg_publication_rel r join pg_publication p on p.oid = prpubid
  where pubname = 'pgstream_' || stream;
$$;

-- How a stream's publication was edited by hand; null if it was not. Postgres leaves out of the log
-- whatever was not published at the time, and says nothing.
create or replace function pgstream.publication_damage(stream bigint) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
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
    perform pgstream.lock_tables('{}', array[c.oid]);
    execute format('alter table only %s replica identity full', pgstream.qualified_name(c.oid));
  end loop;
end
$$;

-- Gives its old identity back to every table that no stream reads from the log any more. One that
-- another publication has keeps the full one if it has no other, or if that publication filters
-- its rows: its UPDATEs would fail.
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

create or replace function pgstream.definition(stream bigint, target oid) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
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
  -- Postgres 14's decoder remembers whether a table is published until some publication changes,
  -- and so would miss a table that was just attached as a partition.
  if cardinality(readers) > 0 and current_setting('server_version_num')::int < 150000
      and (select relkind from pg_class where oid = target) = 'p' then
    execute format('create publication %1$I; drop publication %1$I', 'pgstream_passing_' || pg_backend_pid());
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
