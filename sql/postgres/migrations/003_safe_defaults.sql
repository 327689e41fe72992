-- Tells a copy of the database from its original, keeps salts from readers, and remembers secrets and
-- contracts where no author can reach them. Triggers store changes, which the job formats.

-- A job of an earlier release would take the changes that triggers now store for finished events.
do $$
declare
  running bigint;
begin
  -- Postgres takes a moment to notice that a job has ended.
  for try in 1..30 loop
    running := (
      select min(id) from pgstream.streams join pg_replication_slots on slot_name = 'pgstream_' || id
      where active and database = current_database());
    exit when running is null;
    perform pg_sleep(0.1);
  end loop;
  if running is not null then
    raise exception
      'the job of stream % is still running. Stop this database''s jobs, and run "pgstream install" again',
      running;
  end if;
end
$$;

-- "install" fills it from the jar. The columns are the methods of the Java interface Format.
create table pgstream.formats (
  name text primary key,
  is_upsert boolean not null,
  needs_log boolean not null,
  reserved_fields text[] not null);

-- Seals salts and signs dead letters. It has one row, which never changes.
create table pgstream.secret_key (key bytea not null);
insert into pgstream.secret_key
values (sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));

alter table pgstream.streams
  -- Where it last ran. See copies.sql.
  add deployment jsonb not null default '{}',
  -- Where in Kafka its jobs have written.
  add destinations jsonb not null default '[]',
  -- If this database is a copy, the destinations of each that it descends from, the nearest last.
  add originals jsonb not null default '[]',
  -- kafka.topic-prefix of the last install or run, for previews.
  add topic_prefix text not null default '',
  -- Dead letters from before this time have no signature.
  add signs_letters_since timestamptz default clock_timestamp();
alter table pgstream.streams alter signs_letters_since drop default;
update pgstream.streams
set destinations = jsonb_build_array(jsonb_build_object('topic', topic)),
  deployment = case
    when script is null and topic is not null then jsonb_build_object('topic', left(md5(topic), 8))
    else '{}'
  end;

alter table pgstream.subscriptions add reveal_columns text[];
alter table pgstream.subscription_patterns add reveal_columns text[];

-- What the entries of a pattern or a subscription have come to stand for in a table or a partition.
-- It outlasts both, so that a secret stays one when they are deleted and written again.
alter table pgstream.pattern_secrets rename to remembered_secrets;
alter table pgstream.remembered_secrets rename pattern_id to source;
update pgstream.remembered_secrets
set secrets = jsonb_set(
  secrets, '{entries}', (select jsonb_object_agg(key, value - 'rule') from jsonb_each(secrets -> 'entries')));

-- The names and types of the columns that a pattern's entry has stood for, in any table. A name that
-- the entry does not match itself was chosen by a table's owner, and counts only where that role's rights do.
create table pgstream.secret_names (entry text not null, owner name, name text not null, type text not null);
alter table pgstream.secret_names replica identity full;

-- Its subscriptions' contracts. An author can lock pgstream.subscriptions, but not this.
alter table pgstream.tables add promises jsonb[];
update pgstream.tables t
set promises = promised
from (
  select relid, array_agg(promised)
  from pgstream.subscriptions s
  join pgstream.plans on subscription_id = s.id
  where promised is not null
  group by relid
) c (relid, promised)
where c.relid = t.relid;

update pgstream.plans
set expressions = (
  select jsonb_agg(
    case when e ? 'zulu' then e - 'zulu' || jsonb_build_object('timestamptz_paths', e -> 'zulu') else e end
    order by place)
  from jsonb_array_elements(expressions) with ordinality x (e, place))
where expressions <> '[]';

-- Each table is planned again, so that its definition numbers its columns. What has secrets is compiled again too.
update pgstream.plans set basis = null where secrets is not null;
update pgstream.tables set digest = '';

drop view if exists pgstream.previewable;

do $$
declare
  p record;
begin
  -- Default privileges may have given it away.
  for p in
    select distinct grantee
    from pg_class, aclexplode(relacl)
    where oid = 'pgstream.secret_key'::regclass and grantee <> relowner
  loop
    execute format(
      'revoke all on pgstream.secret_key from %s',
      case when p.grantee = 0 then 'public' else p.grantee::regrole::text end);
  end loop;
  -- The routines of version 2 that are gone, or that take other arguments now, with their triggers.
  for p in
    select oid::regprocedure as routine
    from pg_proc
    where pronamespace = 'pgstream'::regnamespace
      and proname in ('apply_pattern', 'check_backfill', 'check_pattern', 'check_secrets', 'check_subscription',
        'compile_all', 'join_pattern', 'keep_promises', 'lock_tables', 'plan', 'promises_on', 'refresh_table', 'replan',
        'restore_identities', 'set_full_identity', 'event_code', 'row_events', 'salvaged_event', 'zulu', 'zulu_code',
        'zulu_of', 'zulu_shape')
  loop
    execute format('drop function %s cascade', p.routine);
  end loop;
end
$$;
