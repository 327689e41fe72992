-- Tells a copy of the database from its original, keeps salts from readers, and remembers secrets and
-- contracts where no author can reach them. Triggers store changes, which the job formats. Adds mirrors.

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

-- Null makes a subscription in an upsert format a mirror if it can be one. See mirrors.sql.
alter table pgstream.subscription_patterns add mirror boolean;
alter table pgstream.subscriptions
  add mirror boolean,
  -- Set by pgstream, in a subscription that it has made for an inheritance child. See inheritance.sql.
  add parent_id uuid;

-- False while its job is one of Flink SQL or the Java API, whose records pgstream cannot judge.
alter table pgstream.streams add mends_mirrors boolean not null default true;
update pgstream.streams set mends_mirrors = script is null;

alter table pgstream.plans
  -- The subscription's list, and the present names of the listed columns that have been renamed.
  add column_names text[],
  -- For each listed name, the number and the present name of its column.
  add listed jsonb,
  add key_columns text[] not null default '{}',
  -- For an inheritance child, the schema and the name of the table that its rows are sent under.
  add sent_as text[],
  -- '' is the format's default, '*' depends on the row, and '?' could not be computed.
  add topic text,
  -- In an upsert format, a digest of how the key is made. Two with the same can give the same key.
  add key_form text,
  add is_mirror boolean not null default false,
  -- Why it is no mirror, though its format or its author asks for one.
  add mirror_obstacle text,
  -- Hashes of what its records were made from, and with no event trigger the catalog rows' versions.
  add basis_of_rows bigint[],
  add row_versions text;
create index on pgstream.plans (key_form, topic) where key_form is not null;

-- Each row says that a subscription's table must be compared with its topic. It has no index, so
-- that transactions which write it never meet.
create table pgstream.notices (
  id uuid not null default gen_random_uuid(),
  subscription_id uuid not null,
  -- If only one partition's rows are in doubt, that partition and its constraint.
  partition oid,
  bound text,
  -- As in pgstream.plans, where its rows went before.
  former_topic text,
  -- The subscription is new, so a backfill does as well as a comparison.
  is_first boolean not null default false,
  -- DDL on a type locks no table, so the comparison waits for the writers whose ids are below "horizon".
  awaits_writers boolean not null default false,
  horizon xid8);
alter table pgstream.notices replica identity full;

-- What the job has found in the log, until follow_files deals with it. The job's reader writes only here,
-- since an author can lock the subscriptions. A row has a partition and its writer, or keys to read again.
create table pgstream.findings (
  stream_id bigint not null, table_name text not null, partition oid, writer xid, captured_for text, keys bytea,
  found_at timestamptz not null default clock_timestamp());
alter table pgstream.findings replica identity full;

-- The files of each mirrored table and its partitions, as they were last seen. See files.sql.
create table pgstream.table_files (
  root oid, leaf oid, attachment text not null, file oid not null, bound text, primary key (root, leaf));

-- What the job reports of a mirror that has notices.
create table pgstream.comparisons (subscription_id uuid primary key, progress text, problem text);

-- Each name that a subscription's table has had. It outlasts the subscription, so that a later one
-- knows whose records it takes over. "unmarked_key" is set for one from an earlier release, whose
-- events' ids did not all name their subscription. It is the key that the table then had.
create table pgstream.subscribed_names (
  table_name text, stream_id bigint, key text, subscription_id uuid, unmarked_key text[],
  primary key (table_name, stream_id, key, subscription_id));
create index on pgstream.subscribed_names (subscription_id);
insert into pgstream.subscribed_names
select schema_name || '.' || table_name, stream_id, key, id,
  array(select attname::text from pg_index join pg_attribute on attrelid = indrelid and attnum = any (indkey)
        where indrelid = relid and indisprimary)
from pgstream.subscriptions;

-- Where each subscription key has written, for those whose topic depends on the row.
create table pgstream.written_topics (stream_id bigint, key text, topic text, primary key (stream_id, key, topic));

-- A reread sends the rows of some keys again, and is deleted when it is done. Repairs can run beside a backfill.
alter table pgstream.backfill_jobs add is_reread boolean not null default false;
alter table pgstream.repairs
  add is_reread boolean not null default false,
  -- Whether its keys say where their rows are. See scopes.sql.
  add has_plain_key boolean not null default false;
drop index pgstream.backfill_jobs_subscription_id_idx;
create unique index on pgstream.backfill_jobs (subscription_id) where state = 'running' and not is_repair;
create index on pgstream.backfill_jobs (subscription_id);
create index on pgstream.backfill_jobs (state) where is_reread;

-- Each table is planned again, so that its definition numbers its columns. What has secrets is compiled again too.
update pgstream.plans set basis = null where secrets is not null;
update pgstream.tables set digest = '';
update pgstream.plans p set column_names = s.column_names from pgstream.subscriptions s where s.id = subscription_id;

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
        'zulu_of', 'zulu_shape', 'check_shape', 'chunk_condition', 'chunk_source', 'cut', 'cut_as_owner',
        'describe_subscriptions', 'fixed_topic', 'neighbours',
        'next_chunk', 'repair_keys', 'running_backfills',
        'start_repair', 'topics_of_keyed_manual_events', 'view_code',
        'visible_key')
  loop
    execute format('drop function %s cascade', p.routine);
  end loop;
end
$$;
