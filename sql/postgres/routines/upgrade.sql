-- pg_upgrade leaves a stream without its slot. These prove that the slot held nothing: all that
-- came before prepare-upgrade was delivered, and a trigger notes each table that is written after it.

create or replace function pgstream.note_upgrade_write() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  mark text := format('pgstream.written_%s_%s', tg_argv[0], tg_relid);
begin
  if current_setting(mark, true) is distinct from pg_current_xact_id()::text then
    insert into pgstream.upgrade_writes values (tg_argv[0]::bigint, tg_relid);
    perform set_config(mark, pg_current_xact_id()::text, true);
  end if;
  return null;
end
$$;

create or replace function pgstream.upgrade_trigger(stream bigint, level text) returns name
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select format('!pgstream_upgrade_%s_%s', stream, level)
$$;

create or replace function pgstream.prepare_upgrade(stream bigint) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  was boolean := pgstream.set_refreshing(true);
  targets oid[] := array(select relid from pgstream.definitions where stream_id = stream);
  t record;
begin
  -- Once the open writers have ended, every write is either before this transaction or noted.
  perform pgstream.lock_tables(targets, '{}');
  for t in
    select pgstream.qualified_name(m.oid) as name, pgstream.upgrade_trigger(stream, level) as trigger_name, level,
      operations
    from unnest(targets) root, pgstream.members(root) m,
      (values ('row', 'insert or update or delete'), ('statement', 'truncate')) levels (level, operations)
    where relkind = 'r'
  loop
    execute pgstream.render($code$
      create or replace trigger {{trigger_name:I}} after {{operations}} on {{name}}
      for each {{level}} execute function pgstream.note_upgrade_write({{stream:L}});
      alter table {{name}} enable always trigger {{trigger_name:I}}$code$,
      to_jsonb(t) || jsonb_build_object('stream', stream));
  end loop;
  delete from pgstream.upgrade_writes where stream_id = stream;
  update pgstream.streams set upgrade_prepared_in = pg_current_xact_id() where id = stream;
  perform pgstream.set_refreshing(was);
end
$$;

create or replace function pgstream.is_ready_for_upgrade(stream bigint) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select coalesce(pg_visible_in_snapshot(upgrade_prepared_in, delivered_snapshot), false)
  from pgstream.streams
  where id = stream
$$;

-- A table or a partition that lacks the trigger came later, and may have been written.
create or replace function pgstream.was_written_in_upgrade(stream bigint, target oid) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select exists (
    select from pgstream.members(target) m
    where relkind = 'r'
      and (exists (select from pgstream.upgrade_writes where stream_id = stream and relid = m.oid)
           or not exists (
             select from pg_trigger
             where tgrelid = m.oid and tgname = pgstream.upgrade_trigger(stream, 'row') and tgenabled = 'A')))
$$;

create or replace function pgstream.end_upgrade(stream bigint) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  was boolean := pgstream.set_refreshing(true);
  names name[] := array[pgstream.upgrade_trigger(stream, 'row'), pgstream.upgrade_trigger(stream, 'statement')];
  t record;
begin
  perform pgstream.lock_tables('{}', array(select distinct tgrelid from pg_trigger where tgname = any (names)));
  for t in select tgname, tgrelid from pg_trigger where tgname = any (names) loop
    execute format('drop trigger %I on %s', t.tgname, pgstream.qualified_name(t.tgrelid));
  end loop;
  delete from pgstream.upgrade_writes where stream_id = stream;
  update pgstream.streams set upgrade_prepared_in = null where id = stream and upgrade_prepared_in is not null;
  perform pgstream.set_refreshing(was);
end
$$;
