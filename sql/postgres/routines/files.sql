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
  seen.file is not null or now.file <> leaf or pgstream.size_of(leaf) is distinct from 0 as needs_comparison
from (
  -- Most tables are neither partitioned nor unlogged, and need no call.
  select root, c.oid, case when relpersistence = 'p' then '' else pgstream.attachment(root, c) end, relfilenode
  from mirrored join pg_class c on c.oid = root
  where relkind = 'r'
  union all
  select root, c.oid, pgstream.attachment(root, c), c.relfilenode
  from mirrored join pg_partitioned_table on partrelid = root, pgstream.members(partrelid) c
  where c.relkind = 'r'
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

-- A condition that all of a partition's rows meet; null if it is locked. It runs with pgstream's rights, and after
-- the partition is gone. So it is "true" unless it has only columns of the key, of Postgres's own types. It is "true"
-- for a default partition too, whose bound changes with its siblings.
create or replace function pgstream.partition_bound(root oid, leaf oid) returns text
language plpgsql set search_path = pg_catalog, pg_temp set lock_timeout = '10ms' as $$
declare
  -- A hash bound names its table, which can be dropped with the leaf.
  bounded oid := coalesce(
    (select partrelid
     from pg_partition_ancestors(leaf) with ordinality a (ancestor, height)
     join pg_partitioned_table on partrelid = ancestor
     where partstrat = 'h' and partrelid <> root
     order by height desc limit 1),
    leaf);
  bound text;
begin
  -- This locks the partition, so what is checked next is what it has described.
  bound := pg_get_partition_constraintdef(bounded);
  if bound is null or exists (
      select from pg_partition_ancestors(bounded) ancestor (relid)
      join pg_partitioned_table on partrelid = relid and relid <> bounded
      cross join unnest(partattrs::int2[], partclass::oid[]) k (number, class)
      left join pg_attribute on attrelid = partrelid and attnum = number
      where partdefid in (select pgstream.lineage(bounded))
        or (class < 16384 and atttypid < 16384 and attname = any (pgstream.table_key(root))) is not true) then
    bound := 'true';
  end if;
  -- To give up its locks.
  raise sqlstate 'PGS01';
exception when lock_not_available or sqlstate 'PGS01' then
  return bound;
end
$$;

-- For the running job: leaves a notice for each change, and forgets what concerns no mirror any more.
create or replace function pgstream.follow_files() returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set lock_timeout = '250ms' set jit = off as $$
declare
  f record;
  scope text;
begin
  perform pgstream.follow_findings();
  for f in select * from pgstream.changed_files order by root, leaf loop
    -- One that was attached again may have had other bounds in between.
    scope := case
      when f.leaf = f.root or f.attachment <> f.seen_attachment then null
      when f.file is null then f.bound
      else coalesce(f.bound, pgstream.partition_bound(f.root, f.leaf))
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
  set bound = case when root in (select pgstream.lineage(leaf)) then pgstream.partition_bound(root, leaf) end
  where (root, leaf) in (select root, leaf from pgstream.table_files where bound is null and leaf <> root limit 500);
  delete from pgstream.notices
  where not exists (select from pgstream.subscriptions s where s.id = subscription_id and pgstream.wants_mirror(s));
  perform pgstream.release_notices();
  delete from pgstream.comparisons c
  where not exists (select from pgstream.notices where subscription_id = c.subscription_id);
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
