-- Numbers a stream's runs, keeps what is needed to follow DDL one table at a time, and adds patterns
-- and the columns that shape an event.

-- First, since the event trigger of version 1 does nothing once this table is gone.
drop table pgstream.refreshes;

-- So that a role with no other right can be told that the schema is of another version.
grant select on pgstream.migrations to public;

alter table pgstream.streams
  -- How many runs and recoveries there have been. A job with a lower number has been replaced.
  add runs bigint not null default 0,
  add run_started_at timestamptz,
  -- The transaction of prepare-upgrade, until the recovery after the upgrade.
  add upgrade_prepared_in xid8,
  -- The stream.id of the SQL script or catalog that last ran it. Commands with that id act on it too.
  add script bigint,
  -- It serves one query, and goes with its slot, which goes with that query's connection.
  add is_temporary boolean not null default false,
  -- A SQL job's state fits only the plan that it was made by, so these streams keep that of 0.1.0.
  add is_from_first_release boolean not null default true,
  -- Whether it has a second publication, for the tables whose inserts alone it reads. A slot cannot
  -- decode the log from before a publication existed, so a stream gets that only with a new slot.
  add has_insert_publication boolean not null default false,
  -- Where the Debezium that it took over from had got to. It is empty while the take-over is half done.
  add take_over jsonb,
  -- Every commit before this time is in Kafka.
  add undelivered_since timestamptz,
  -- Someone waits for delivery to get here, so the job acknowledges as often as when it is busy.
  add awaited_lsn pg_lsn,
  -- kafka.topic and stream.name of the last install or run, for previews.
  add topic text,
  add name text;
alter table pgstream.streams alter is_from_first_release set default false;

-- The tables that were written after prepare-upgrade.
create table pgstream.upgrade_writes (stream_id bigint not null, relid regclass not null);

-- The author's settings that change how a literal is read. Null stands for Postgres's defaults.
alter table pgstream.subscriptions add settings jsonb;

-- Each table that matches gets an ordinary subscription with these columns.
create table pgstream.subscription_patterns (
  id uuid primary key default gen_random_uuid(),
  key text not null,
  stream_id bigint not null references pgstream.streams,
  operation text not null,
  table_pattern text not null,
  except_pattern text,
  backfill boolean not null default false,
  when_clause text,
  column_names text[],
  exclude_columns text[],
  column_masks jsonb,
  metadata jsonb,
  payload_expression text,
  payload_extensions jsonb default '[]',
  metadata_extensions jsonb default '[]',
  format text not null default 'pgstream',
  capture text not null default 'auto',
  replica_identity text not null default 'full',
  enabled boolean not null default true,
  contract boolean not null default false,
  -- Set by pgstream. Only the author's tables are subscribed.
  author regrole,
  search_path name[],
  settings jsonb,
  unique (stream_id, key, table_pattern, operation)
);

-- The tables that each pattern matched when they were last looked at, and why one is not subscribed.
create table pgstream.pattern_tables (
  relid regclass,
  pattern_id uuid,
  name text not null,
  problem text,
  primary key (relid, pattern_id)
);

-- What a pattern's entries have come to stand for in a table or a partition. It outlasts the
-- subscription, so that a secret stays one in a table that matches again, or is detached.
create table pgstream.pattern_secrets (relid regclass, pattern_id uuid, secrets jsonb not null, primary key (relid, pattern_id));

alter table pgstream.subscriptions
  add exclude_columns text[],
  add column_masks jsonb,
  add payload_expression text,
  add replica_identity text not null default 'full',
  add enabled boolean not null default true,
  add contract boolean not null default false,
  -- Set by pgstream.
  add pattern_id uuid;

-- A table that was made with its rows is backfilled only up to the last of those, while it has this file.
alter table pgstream.backfill_jobs add last_row tid, add file oid, add is_repair boolean not null default false;
update pgstream.backfill_jobs set state = 'cancelled' where state = 'failed' and error = 'it was cancelled.';

-- The keys that a running repair is to send or remove, as JSON in UTF-8.
create table pgstream.repairs (id uuid primary key references pgstream.backfill_jobs on delete cascade, keys bytea not null);

-- Where manual events with a key went, of those that are no longer stored; '' is the default topic.
-- A repair removes no key there that may be theirs.
create table pgstream.manual_topics (stream_id bigint, topic text, primary key (stream_id, topic));

-- The dead letters that have been sent again or discarded. A later letter with the same id is open.
create table pgstream.closed_letters (topic text, id text, letter_millis bigint not null, primary key (topic, id));

create index on pgstream.subscriptions (table_name, schema_name);

-- Two serializable transactions conflict if one adds to an index page that the other has read. So
-- the rows that DDL updates have room on their pages for an update that touches no index.
alter table pgstream.plans
  set (fillfactor = 10),
  -- The columns that the expressions read; null for the whole row.
  add columns text[],
  -- While it is broken, the names in its expressions, one of which may come back.
  add awaits text[] not null default '{}',
  -- A digest of what the expressions were compiled against.
  add basis text,
  add owner name,
  -- The table's name before its latest rename, and the transaction that renamed it.
  add former_schema text,
  add former_table text,
  add renamed_in xid8,
  -- Says that events may have been missed. It stays until a backfill, or until the row is written.
  add lapse text,
  -- For each excluded or masked name, the columns that it has come to stand for. See secrets.sql.
  add secrets jsonb,
  -- Under a contract, the table and the columns that DDL must leave as they are.
  add promised jsonb,
  -- When what shapes its events, and its secrets, were last edited. An older dead letter is not sent as it is.
  add edits jsonb;

alter table pgstream.definitions set (fillfactor = 25);

alter table pgstream.tables
  set (fillfactor = 25),
  -- A digest of the table's types, whose changes reach the job by pgstream.type_changes.
  add types_digest text,
  -- What else DDL could affect it through: the oids of objects, and the hashes of awaited names.
  add uses oid[] not null default '{}';
create index on pgstream.tables using gin (uses) with (fastupdate = off);

-- A dump restores its rows before its indexes, so a row cannot name an index as a regclass.
alter table pgstream.identities add index_name name, add root regclass;
update pgstream.identities i
set index_name = (select relname from pg_class where oid = identity_index),
    root = coalesce((select a.relid from pg_partition_ancestors(i.relid) a join pgstream.tables t on t.relid = a.relid limit 1), relid);
alter table pgstream.identities alter identity_index type oid;
create index on pgstream.identities (root);

-- The two tables below have no index, so that transactions which write them never meet.

-- Carries the new description of an altered type through the log. Each row is deleted at once.
create table pgstream.type_changes (types jsonb not null);
alter table pgstream.type_changes replica identity full;

-- The tables whose DDL could not be followed in its own transaction.
create table pgstream.unfollowed (relid oid not null, reason text not null, left_by xid8 not null default pg_current_xact_id());

-- Another publication may be for all tables, as Debezium's is. Without an identity, a DELETE would then fail.
alter table pgstream.unfollowed replica identity full;
alter table pgstream.upgrade_writes replica identity full;

do $$
declare
  p record;
begin
  for p in select s.id, pubname from pgstream.streams s join pg_publication on pubname = 'pgstream_' || s.id loop
    execute format('alter publication %I add table pgstream.type_changes', p.pubname);
  end loop;
  -- The routines of version 1 that are gone, or that take other arguments now.
  for p in
    select oid::regprocedure as routine from pg_proc where pronamespace = 'pgstream'::regnamespace and proname in (
      'capture_settings', 'check_metadata', 'chunk_source', 'drop_unused_captures', 'expression_code', 'key_search_path', 'next_chunk', 'next_pages',
      'plan', 'publish', 'refresh', 'refresh_table', 'restore_identities', 'row_code', 'run_as_owner', 'set_triggers', 'subscription_code',
      'follow_rename', 'parse', 'set_full_identity', 'attach_triggers', 'lock_tables', 'publications_of', 'table_obstacle', 'salvaged_event',
      'key_code', 'columns_read', 'record_delivery')
  loop
    execute format('drop function %s', p.routine);
  end loop;
end
$$;
