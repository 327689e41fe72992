-- The tables of the pgstream schema. A migration runs once and never changes after its release.

-- So that one grant on a table is all that a role needs.
grant usage on schema pgstream to public;

create table pgstream.streams (
  id bigint primary key check (id >= 0),
  -- Tells this stream from one with the same id in another database, in Kafka and in checkpoints.
  identity uuid not null default gen_random_uuid(),
  -- Where the stream begins when there is no checkpoint of this generation.
  generation integer not null default 1,
  timeline integer not null,
  start_lsn pg_lsn not null,
  start_definitions jsonb not null default '{}',
  -- The publication as it was made. Any edit to its options gives it another version.
  publication_version text,
  -- The run that has the stream, and its last checkpoint that all of the sink has committed.
  runner uuid,
  committed_checkpoint bigint,
  -- Every transaction that committed before this position is in Kafka.
  delivered_lsn pg_lsn,
  delivered_at timestamptz,
  delivered_definitions jsonb not null default '{}',
  -- So is every transaction that this snapshot sees. The next takes its place once the log has been
  -- delivered up to where it ended when that one was taken.
  delivered_snapshot pg_snapshot not null default '1:1:',
  next_snapshot pg_snapshot not null default '1:1:',
  next_snapshot_lsn pg_lsn not null default '0/0',
  -- Whose transaction ids those are. It differs once a dump has been restored on another server.
  cluster bigint not null default (pg_control_system()).system_identifier,
  -- How long delivered rows stay in pgstream.events. Its ring comes round after 32 days.
  retention interval not null default '7 days' check (retention between '0' and '29 days')
) with (fillfactor = 20);

create table pgstream.subscriptions (
  id uuid primary key default gen_random_uuid(),
  key text not null,
  stream_id bigint not null references pgstream.streams,
  operation text not null,
  schema_name text not null,
  table_name text not null,
  when_clause text,
  column_names text[],
  metadata jsonb,
  payload_extensions jsonb default '[]',
  metadata_extensions jsonb default '[]',
  format text not null default 'pgstream',
  capture text not null default 'auto',
  -- Set by pgstream. A subscription follows its table through renames; null once it is dropped.
  relid regclass,
  search_path name[],
  unique (stream_id, key, schema_name, table_name, operation)
);
create index on pgstream.subscriptions (relid);

-- How each subscription is captured, as last decided.
create table pgstream.plans (
  subscription_id uuid primary key,
  capture text not null,
  reason text not null,
  problem text,
  expressions jsonb not null,
  -- The user's tables, views and functions that the expressions name, and whether DDL broke one.
  depends oid[] not null default '{}',
  broken boolean not null default false
);

-- The subscribed tables, each with a digest of all that its plans and definitions rest on.
create table pgstream.tables (
  relid regclass primary key,
  digest text not null
);

-- The row of pg_publication_rel that pgstream made for each table. If that row is gone, someone has
-- edited the publication and changes are missing, even if the table was put back.
create table pgstream.published (
  stream_id bigint,
  relid regclass,
  membership oid not null,
  primary key (stream_id, relid)
);

-- Holds a row only inside a transaction in which pgstream is itself running DDL.
create unlogged table pgstream.refreshes (xid xid8 primary key default pg_current_xact_id());

-- The replica identities that pgstream replaced, to put them back.
create table pgstream.identities (
  relid regclass primary key,
  identity "char" not null,
  identity_index regclass
);

-- What the job needs to know of a table. It reads these rows from the log, never from here, so
-- each applies to exactly the changes that follow it.
create table pgstream.definitions (
  stream_id bigint,
  relid oid,
  definition jsonb not null,
  primary key (stream_id, relid)
);

-- One row for each table of each backfill. The job writes progress here once Kafka has it.
create table pgstream.backfill_jobs (
  id uuid primary key default gen_random_uuid(),
  stream_id bigint not null references pgstream.streams on delete cascade,
  subscription_id uuid not null,
  key text not null,
  schema_name text not null,
  table_name text not null,
  state text not null default 'running',
  rows_read bigint not null default 0,
  rows_estimated bigint,
  rows_per_second integer,
  error text,
  started_at timestamptz not null default clock_timestamp(),
  finished_at timestamptz
);
create unique index on pgstream.backfill_jobs (subscription_id) where state = 'running';

-- The outbox: a fixed ring of partitions, one a day, so that an insert finds its place on any
-- date and old rows can go by TRUNCATE. It has no index, to keep inserts cheap.
create table pgstream.events (
  id uuid not null default gen_random_uuid(),
  payload jsonb not null,
  metadata jsonb,
  stream_id bigint not null,
  created_at timestamptz not null default clock_timestamp(),
  -- Set by trigger capture. The key is json, not jsonb, to keep the primary key's order.
  subscription text,
  source_table text,
  operation text,
  row_key json,
  old_key json,
  failure text,
  -- Set by replay and recover.
  is_copy boolean not null default false,
  xid xid8 not null default pg_current_xact_id(),
  ring smallint not null default floor(date_part('epoch', clock_timestamp()) / 86400)::bigint % 32
) partition by list (ring);

do $$
begin
  for day in 0..31 loop
    execute format('create table pgstream.events_%s partition of pgstream.events for values in (%s)', day, day);
    -- Without an identity, Postgres would refuse a DELETE on a published table.
    execute format('alter table pgstream.events_%s replica identity full', day);
  end loop;
end
$$;
