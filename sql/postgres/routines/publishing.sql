-- Puts a table in the log for the streams that read it there, and takes it out again.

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
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select format('its publication pgstream_%s was %s', stream,
    case when pgstream.publication_version(stream) is null then 'dropped' else 'altered or recreated' end)
  from pgstream.streams where id = stream and not coalesce((
    -- A new owner accounts for a new version of the row. Else its options were changed and put back.
    select was = now or (was -> 0 = now -> 0 and was -> 1 <> now -> 1)
    from (values (publication_version::jsonb, pgstream.publication_version(stream)::jsonb)) versions (was, now)), false)
  union all
  select format('%s was taken out of its publication pgstream_%s', coalesce(pgstream.qualified_name(relid), 'a table that has since been dropped'), stream)
  from pgstream.published p
  -- Dropping a table takes it out too. The event trigger sets a zero where it was out before that.
  where stream_id = stream and not exists (select from pg_publication_rel where oid = membership)
    and (membership = 0 or exists (select from pg_class where oid = p.relid))
  limit 1
$$;

-- The streams that read a table from the log.
create or replace function pgstream.log_readers(target oid) returns setof bigint
language plpgsql stable rows 2 set search_path = pg_catalog, pg_temp as $$
begin
  return query select distinct (subscription).stream_id from pgstream.planned(target) where capture = 'wal';
end
$$;

-- Returns whether any of the table's partitions, or the table itself, lacked it.
create or replace function pgstream.set_full_identity(target oid) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  c pg_class;
  key_index oid;
begin
  for c in select * from pgstream.members(target) where relkind in ('r', 'p') and relreplident <> 'f' loop
    perform pgstream.lock_tables('{}', array[c.oid], with_partitions => false);
    key_index := (select indexrelid from pg_index where indrelid = c.oid and indisreplident);
    insert into pgstream.identities (relid, identity, identity_index, index_name, root)
    values (c.oid, c.relreplident, key_index, (select relname from pg_class where oid = key_index), target)
    on conflict (relid) do update
    set identity = excluded.identity, identity_index = excluded.identity_index, index_name = excluded.index_name, root = excluded.root;
    execute format('alter table only %s replica identity full', pgstream.qualified_name(c.oid));
  end loop;
  return found;
end
$$;

-- Gives its old identity back to each table that got the full one for this table's sake, and that no
-- stream reads from the log any more. One keeps the full one only if its UPDATEs now depend on that:
-- another publication has it, and it has no other identity or one that lacks a row filter's columns.
create or replace function pgstream.restore_identities(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  still_read oid[] := array(select pgstream.family(target) where exists (select from pgstream.log_readers(target)));
  i pgstream.identities;
  reader oid;
  key_index name;
  key_columns name[];
begin
  for i in select * from pgstream.identities where root = target and relid::oid not in (select unnest(still_read)) loop
    reader := (select l from pgstream.lineage(i.relid) l where exists (select from pgstream.log_readers(l)) limit 1);
    if reader is not null and pgstream.qualified_name(i.relid) is not null then
      update pgstream.identities set root = reader where relid = i.relid;
      continue;
    end if;
    -- The oid follows a rename, and the name outlasts a dump.
    key_index := (
      select relname from pg_index join pg_class c on c.oid = indexrelid
      where indrelid = i.relid and indisunique and (c.oid = i.identity_index or relname = i.index_name) order by c.oid <> i.identity_index limit 1);
    key_columns := array(
      select attname from pg_index join pg_class c on c.oid = indexrelid join pg_attribute on attrelid = indrelid and attnum = any (indkey[:indnkeyatts - 1])
      where indrelid = i.relid and coalesce(relname = key_index, i.identity <> 'n' and indisprimary and indimmediate));
    if (select relreplident from pg_class where oid = i.relid) = 'f' and (
        select coalesce(bool_or(has_column_list) or bool_and(key_columns <> '{}' and filter_columns <@ key_columns), true)
        from pgstream.publications_of(i.relid)) then
      perform pgstream.lock_tables('{}', array[i.relid::oid], with_partitions => false);
      execute format('alter table only %s replica identity %s', pgstream.qualified_name(i.relid),
        case when key_index is not null then format('using index %I', key_index)
             when i.identity = 'n' then 'nothing' else 'default' end);
    end if;
    delete from pgstream.identities where relid = i.relid;
  end loop;
end
$$;

create or replace function pgstream.definition(stream bigint, target oid) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  logged jsonb;
  used oid[];
begin
  select jsonb_agg(jsonb_build_object(
           'id', s.id, 'key', s.key, 'operation', s.operation, 'format', s.format, 'columns', s.column_names, 'metadata', s.metadata,
           'expressions', (select coalesce(jsonb_agg(e - '{sql,zulu,type,types,depends,named_types,reads}'::text[] order by place), '[]')
                           from jsonb_array_elements((plan).expressions) with ordinality x (e, place))
         ) order by s.key collate "C", s.operation collate "C"),
         array(select distinct t::text::oid from jsonb_path_query(jsonb_agg(jsonb_path_query_array((plan).expressions, '$[*].types[*]')), '$[*][*]') t)
  into logged, used
  from pgstream.planned(target) p, lateral (select (subscription).*) s
  where s.stream_id = stream and p.capture = 'wal';
  return jsonb_build_object(
    'version', 1,
    'key', pgstream.primary_key(target),
    'unique', (pgstream.unique_key(target)).names,
    'required', pgstream.required_columns(target),
    'types', pgstream.describe_types(array(select atttypid from pgstream.columns(target)) || used),
    'subscriptions', logged);
end
$$;

create or replace function pgstream.write_definition(stream bigint, target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  former jsonb := (select definition from pgstream.definitions where stream_id = stream and relid = target);
  made jsonb := pgstream.definition(stream, target);
begin
  if former is null then
    insert into pgstream.definitions values (stream, target, made);
  elsif former::text <> made::text then
    update pgstream.definitions set definition = made where stream_id = stream and relid = target;
    -- The job prefers an announced type to a definition's, so a change that was not announced must be.
    perform pgstream.announce_types((
      select coalesce(jsonb_object_agg(key, value), '{}') from jsonb_each(made -> 'types')
      where value <> former -> 'types' -> key and key::oid <> (select reltype from pg_class where oid = target)));
  end if;
end
$$;

-- Postgres 14's decoder remembers whether a table is published until some publication changes, and
-- so would miss a table that was just attached as a partition.
create or replace function pgstream.wake_decoder(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  if current_setting('server_version_num')::int < 150000 and (select relkind from pg_class where oid = target) = 'p' then
    execute format('create publication %1$I; drop publication %1$I', pgstream.scratch_schema());
  end if;
end
$$;

-- Puts a table in the publications of the streams that read it from the log, and takes it out of the others.
create or replace function pgstream.publish(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  readers bigint[] := array(select pgstream.log_readers(target));
  p record;
begin
  for p in
    select id, pubname, id = any (readers) as wanted,
           (select membership from pgstream.published where stream_id = id and relid = target) is not null as noted,
           (select oid from pg_publication_rel where prrelid = target and prpubid = pub.oid) is not null as present,
           (select relid from pgstream.definitions where stream_id = id and relid = target) is not null as defined
    from pgstream.publications() pub
  loop
    -- A table that was taken out by hand stays out, so that the gap is noticed.
    if p.pubname is not null and p.wanted <> p.noted and (p.wanted or p.present) then
      if p.present then
        execute format('alter publication %I drop table only %s', p.pubname, pgstream.qualified_name(target));
      end if;
      delete from pgstream.published where stream_id = p.id and relid = target;
      if p.wanted then
        execute format('alter publication %I add table only %s', p.pubname, pgstream.qualified_name(target));
        insert into pgstream.published
        select p.id, target, oid from pg_publication_rel where prrelid = target and prpubid = (select oid from pg_publication where pubname = p.pubname);
      end if;
    end if;
    if p.wanted then
      perform pgstream.write_definition(p.id, target);
    elsif p.defined then
      delete from pgstream.definitions where stream_id = p.id and relid = target;
    end if;
  end loop;
end
$$;

-- Each stream, with its publication if it has one.
create or replace function pgstream.publications() returns table (id bigint, oid oid, pubname name)
language plpgsql stable rows 2 set search_path = pg_catalog, pg_temp as $$
begin
  return query select s.id, p.oid, p.pubname from pgstream.streams s left join pg_publication p on p.pubname = ('pgstream_' || s.id)::name;
end
$$;
