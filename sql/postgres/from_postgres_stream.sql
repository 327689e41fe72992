-- Runs in the transaction that has renamed postgres-stream's schemas and created ours.
do $$
declare
  theirs constant oid[] := array(
    select oid from pg_namespace where nspname in ('postgres_stream', 'postgres_stream_subscriptions'));
  triggers constant oid[] := array(
    select t.oid
    from pg_trigger t
    join pg_proc p on p.oid = tgfoid
    where pronamespace = any (theirs)
      and tgname in ('pgstream_insert', 'pgstream_update', 'pgstream_delete')
      and tgparentid = 0);
  r record;
begin
  -- Its triggers run at commit, and an application may write an event and a table in either order.
  perform pgstream.lock_tables(
    array['postgres_stream.events'::regclass::oid],
    array(select distinct tgrelid from pg_trigger where oid = any (triggers)));
  for r in select tgname, tgrelid from pg_trigger where oid = any (triggers) loop
    execute format('drop trigger %I on %s', r.tgname, pgstream.qualified_name(r.tgrelid));
  end loop;

  -- Its manual has applications fill this column.
  for r in
    select format_type(atttypid, atttypmod) as type
    from pg_attribute
    where attrelid = 'postgres_stream.events'::regclass and attname = 'lsn'
  loop
    execute format('alter table pgstream.events add lsn %s', r.type);
  end loop;

  for r in
    select relname, privilege_type, case when grantee = 0 then 'public' else grantee::regrole::text end as grantee
    from pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
    where relnamespace = any (theirs)
      and (relname = 'events' and privilege_type in ('INSERT', 'SELECT')
           or relname = 'subscriptions' and privilege_type in ('INSERT', 'SELECT', 'UPDATE', 'DELETE'))
  loop
    execute format('grant %s on pgstream.%I to %s', r.privilege_type, r.relname, r.grantee);
  end loop;
end
$$;
