-- Notices the rows that come and go with a mirrored table's files: by TRUNCATE, by a rewrite, or with a
-- partition. No event trigger fires for a TRUNCATE, and the log omits that of a partition. But each of
-- them changes the catalog in its own transaction, so the job compares that with pgstream.table_files.

-- Changes when a partition is attached again, and for an unlogged table when a crash may have emptied it.
create or replace function pgstream.attachment(root oid, c pg_class) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return concat(
    case when c.oid <> root then (
      select string_agg(xmin::text, '/' order by inhrelid)
      from pg_inherits
      where inhrelid = any (array(select relid::oid from pg_partition_ancestors(c.oid)))) end,
    case when c.relpersistence = 'u'
      then extract(epoch from greatest(pg_postmaster_start_time(), pg_stat_get_bgwriter_stat_reset_time())) end);
end
$$;

-- Where the catalog differs from what was last seen. A new partition that has never had a row needs no comparison.
create or replace view pgstream.changed_files as
with mirrored (root) as (
  select distinct relid::oid from pgstream.subscriptions join pgstream.plans on subscription_id = id where is_mirror)
select root, leaf, now.attachment, now.file, seen.attachment as seen_attachment, seen.bound,
  seen.file is not null or now.file <> leaf or pg_relation_size(leaf) > 0 as needs_comparison
from (
  select root, c.oid, pgstream.attachment(root, c), relfilenode
  from mirrored, pgstream.members(root) c where relkind = 'r'
) now (root, leaf, attachment, file)
full join (select * from pgstream.table_files join mirrored using (root)) seen using (root, leaf)
where (now.attachment, now.file) is distinct from (seen.attachment, seen.file);

-- For a table that has just become a mirror.
create or replace function pgstream.note_files(target oid) returns void
language sql set search_path = pg_catalog, pg_temp as $$
  insert into pgstream.table_files
  select target, c.oid, pgstream.attachment(target, c), relfilenode from pgstream.members(target) c where relkind = 'r'
  on conflict do nothing
$$;

-- The condition that a partition's rows meet; null if it is locked. A default partition's changes with its
-- siblings, so any row may have been in it.
create or replace function pgstream.partition_bound(leaf oid) returns text
language plpgsql set search_path = pg_catalog, pg_temp set lock_timeout = '10ms' as $$
declare
  bound text;
begin
  if exists (select from pg_partitioned_table where partdefid in (select pgstream.lineage(leaf))) then
    return 'true';
  end if;
  bound := coalesce(pg_get_partition_constraintdef(leaf), 'true');
  -- To give up its locks.
  raise sqlstate 'PGS01';
exception when lock_not_available or sqlstate 'PGS01' then
  return bound;
end
$$;

-- For the running job: leaves a notice for each change, and forgets what concerns no mirror any more.
create or replace function pgstream.follow_files() returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set lock_timeout = '250ms' as $$
declare
  f record;
  scope text;
begin
  for f in select * from pgstream.changed_files order by root, leaf loop
    -- One that was attached again may have had other bounds in between.
    scope := case
      when f.leaf = f.root or f.attachment <> f.seen_attachment then null
      when f.file is null then f.bound
      else coalesce(f.bound, pgstream.partition_bound(f.leaf))
    end;
    insert into pgstream.notices (subscription_id, partition, bound)
    select id, f.leaf, nullif(scope, 'true') from pgstream.mirrors_of(f.root) where f.needs_comparison;
    delete from pgstream.table_files where root = f.root and leaf = f.leaf;
    insert into pgstream.table_files select f.root, f.leaf, f.attachment, f.file, scope where f.file is not null
    on conflict do nothing;
  end loop;
  delete from pgstream.table_files
  where not exists (
    select from pgstream.subscriptions join pgstream.plans on subscription_id = id where relid = root and is_mirror);
  -- The bound must be known before the partition is dropped.
  update pgstream.table_files
  set bound = case when root in (select pgstream.lineage(leaf)) then pgstream.partition_bound(leaf) end
  where (root, leaf) in (select root, leaf from pgstream.table_files where bound is null and leaf <> root limit 500);
  delete from pgstream.notices
  where not exists (select from pgstream.subscriptions s where s.id = subscription_id and pgstream.wants_mirror(s));
  delete from pgstream.comparisons c
  where not exists (select from pgstream.notices where subscription_id = c.subscription_id);
end
$$;

-- The job reports the first change that it reads from each partition, since a partition can come and go
-- while nobody looks at the catalog. A null partition stands for a TRUNCATE of the table.
create or replace function pgstream.note_partition(stream bigint, source text, written oid, writer xid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set lock_timeout = '15s' as $$
declare
  m record;
  attached xid;
begin
  for m in
    select distinct s.id, s.relid::oid as root
    from pgstream.subscribed_names n
    join pgstream.subscriptions s on s.id = n.subscription_id
    join pgstream.plans p on p.subscription_id = s.id
    where n.table_name = source and n.stream_id = stream and p.is_mirror
  loop
    attached := (
      select xmin from pg_inherits where inhrelid = written and m.root in (select pgstream.lineage(written)));
    if attached is not null and age(attached) not between 0 and age(writer) - 1 then
      -- No file has the number zero, so it counts as changed. It may have been truncated as it was created.
      insert into pgstream.table_files as f
      select m.root, written, pgstream.attachment(m.root, c), 0 from pg_class c where oid = written
      on conflict (root, leaf) do update set file = 0 where attached = writer;
    elsif attached is not null
        or not exists (select from pgstream.table_files where root = m.root and leaf = written)
          and not exists (select from pgstream.notices where subscription_id = m.id and partition = written) then
      insert into pgstream.notices (subscription_id, partition) values (m.id, written);
    end if;
  end loop;
end
$$;

-- Tells whoever has attached partitions with rows that these will be sent.
create or replace function pgstream.announce_attached(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  perform pgstream.announce_comparison(s, inhrelid, '')
  from pgstream.mirrors_of(target) s, pg_inherits i
  where inhrelid = any (array(select pgstream.family(target))) and inhrelid <> target
    and case when age(i.xmin) <= 0 then pgstream.is_uncommitted(i.xmin) end;
end
$$;
