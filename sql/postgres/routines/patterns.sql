-- Keeps an ordinary subscription on each table that matches a pattern. "cause" is as for refresh_table.

create or replace function pgstream.pattern_matches(p pgstream.subscription_patterns, c pg_class) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  name text;
begin
  if c.oid is null or c.relkind not in ('r', 'p') or c.relispartition or c.relpersistence = 't' or c.oid < 16384 or c.relnamespace = 'pgstream'::regnamespace then
    return false;
  end if;
  name := pgstream.plain_name(c.oid);
  return pgstream.matches(name, p.table_pattern) and not pgstream.matches(name, p.except_pattern);
end
$$;

-- The tables that match a pattern, or did when they were last looked at.
create or replace view pgstream.pattern_candidates as
select p.stream_id, p.id as pattern_id, c.oid as relid
from pgstream.subscription_patterns p join pg_class c on c.relkind in ('r', 'p') and c.oid >= 16384 and not c.relispartition and pgstream.pattern_matches(p, c)
union all
select p.stream_id, p.id, t.relid::oid from pgstream.subscription_patterns p join pgstream.pattern_tables t on t.pattern_id = p.id;

-- The tables that follow_ddl(null) looks at. Their oids are no secret, so anyone may read this.
create or replace view pgstream.watched_tables as
select relid::oid from pgstream.tables
union select relid::oid from pgstream.subscriptions where relid is not null
union select pgstream.table_named(schema_name, table_name) from pgstream.subscriptions where relid is null
union select relid from pgstream.pattern_candidates;

-- Those of a DDL statement's relations, their partitions and its schemas' tables that concern a pattern.
create or replace function pgstream.pattern_targets(relations oid[], schemas oid[]) returns oid[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  if not exists (select from pgstream.subscription_patterns) then
    return '{}';
  elsif schemas is not null then
    relations := relations || array(select oid from pg_class where relnamespace = any (schemas) and relkind in ('r', 'p'));
  end if;
  relations := array(select pgstream.family(r) from unnest(relations) r);
  return array(
    select relid::oid from pgstream.pattern_tables where relid = any (relations::regclass[])
    union select c.oid from pg_class c, pgstream.subscription_patterns p where c.oid = any (relations) and pgstream.pattern_matches(p, c));
end
$$;

-- The subscription that a pattern gives a table. Its secrets are the columns that match today.
create or replace function pgstream.subscription_for(p pgstream.subscription_patterns, target oid) returns pgstream.subscriptions
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  s pgstream.subscriptions := jsonb_populate_record(null::pgstream.subscriptions, to_jsonb(p));
  prefix text := pgstream.plain_name(target) || '.';
begin
  s.id := gen_random_uuid();
  s.pattern_id := p.id;
  s.relid := target;
  select (select nspname from pg_namespace where oid = relnamespace), relname into s.schema_name, s.table_name from pg_class where oid = target;
  s.exclude_columns := (select array_agg(distinct attname) from pgstream.columns(target), unnest(p.exclude_columns) e where pgstream.matches(prefix || attname, e));
  s.column_masks := (
    select jsonb_object_agg(attname, value) from pgstream.columns(target), jsonb_each(nullif(p.column_masks, 'null')) where pgstream.matches(prefix || attname, key));
  return s;
end
$$;

-- The caller refreshes the table.
create or replace function pgstream.unsubscribe(pattern uuid, target oid) returns void
language sql set search_path = pg_catalog, pg_temp as $$
  with gone as (delete from pgstream.subscriptions where relid = target and pattern_id = pattern returning id),
       stopped as (delete from pgstream.backfill_jobs where state = 'running' and subscription_id = any (array(select id from gone)))
  delete from pgstream.plans where subscription_id = any (array(select id from gone))
$$;

-- Ends the subscriptions of the patterns that a table no longer matches.
create or replace function pgstream.leave_patterns(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  c pg_class := (select r from pg_class r where oid = target);
  p record;
begin
  for p in
    select pattern_id, (select pgstream.pattern_matches(o, c) from pgstream.subscription_patterns o where id = pattern_id) as matches,
           (select pg_has_role(author, c.relowner, 'usage') from pgstream.subscription_patterns where id = pattern_id) as is_owned
    from pgstream.pattern_tables where relid = target
  loop
    continue when p.matches and p.is_owned;
    perform pgstream.unsubscribe(p.pattern_id, target);
    delete from pgstream.pattern_tables where relid = target and pattern_id = p.pattern_id and p.matches is not true;
  end loop;
end
$$;

-- Backfills a table that has joined a pattern. The rows that CREATE TABLE AS gave it are not in the
-- log either. With no key, a row that is inserted next would come twice, so it stops at the last of them.
create or replace function pgstream.send_existing_rows(s pgstream.subscriptions, is_wanted boolean) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  -- No DDL but CREATE writes the row of a system column.
  is_new boolean := pgstream.is_uncommitted((select xmin from pg_attribute where attrelid = s.relid and attnum = -1));
  last_row tid;
begin
  if not (is_wanted or is_new) or not s.enabled or s.operation in ('DELETE', 'TRUNCATE')
      or not exists (select from pgstream.members(s.relid) where pg_relation_size(oid) > 0) then
    return;
  elsif is_new and pgstream.primary_key(s.relid) = '{}' and (select relkind from pg_class where oid = s.relid) = 'r' then
    last_row := pgstream.ask_as_owner(s.relid, format('select max(ctid) from only %s', pgstream.qualified_name(s.relid)));
  end if;
  delete from pgstream.backfill_jobs where subscription_id = s.id and state = 'running';
  insert into pgstream.backfill_jobs (stream_id, key, schema_name, table_name, subscription_id, rows_estimated, last_row, file)
  values (s.stream_id, s.key, s.schema_name, s.table_name, s.id, pgstream.estimate_rows(s.relid), last_row,
          case when last_row is not null then pg_relation_filenode(s.relid) end);
end
$$;

-- Gives a table the pattern's subscription, or notes why not. Only a conflict with another
-- transaction is raised, since that will pass.
create or replace function pgstream.join_pattern(p pgstream.subscription_patterns, target oid, cause text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  seen pgstream.pattern_tables := (select t from pgstream.pattern_tables t where relid = target and pattern_id = p.id);
  had pgstream.subscriptions := (select o from pgstream.subscriptions o where relid = target and pattern_id = p.id);
  s pgstream.subscriptions;
  failure text;
begin
  begin
    if not pg_has_role(p.author, pgstream.owner_of(target), 'usage') then
      raise exception 'it belongs to %, and the pattern is %''s', pgstream.owner_of(target), p.author;
    elsif had.id is null then
      s := pgstream.subscription_for(p, target);
      insert into pgstream.subscriptions select (s).*;
      -- A table that is noticed late, or was refused, may have been written since it matched.
      perform pgstream.send_existing_rows(s, p.backfill or seen.problem is not null and cause <> 'written'
        or cause = 'asked' and not pgstream.is_being_altered(target) or cause = 'statement' and pgstream.was_left(target));
    elsif cause = 'written' then
      s := pgstream.subscription_for(p, target);
      update pgstream.subscriptions
      set (key, stream_id, operation, when_clause, column_names, exclude_columns, column_masks, metadata, payload_expression,
           payload_extensions, metadata_extensions, format, capture, replica_identity, enabled, contract, search_path, settings)
        = (s.key, s.stream_id, s.operation, s.when_clause, s.column_names, s.exclude_columns, s.column_masks, s.metadata, s.payload_expression,
           s.payload_extensions, s.metadata_extensions, s.format, s.capture, s.replica_identity, s.enabled, s.contract, s.search_path, s.settings)
      where id = had.id;
      perform pgstream.refresh(array[target], array[had.id]);
    elsif p.backfill and seen.name <> pgstream.plain_name(target) and (p.format = 'debezium' or p.metadata_extensions::text ~* 'tg_table_') then
      -- Its topic has changed with its name.
      perform pgstream.send_existing_rows(had, true);
    end if;
  exception when lock_not_available or deadlock_detected or serialization_failure then
    raise;
  when others or assert_failure then
    if cause = 'written' and sqlerrm like '%Write one expression, as in a WHERE clause.' then
      raise;
    end if;
    failure := rtrim(case when sqlstate = '23505' then 'another subscription has that key and operation on it'
      else replace(sqlerrm, format('Subscription "%s": ', p.key), '') end, '.;');
    if had.id is not null then
      perform pgstream.unsubscribe(p.id, target);
      perform pgstream.refresh_table(target, '{}', cause);
    end if;
  end;
  if failure <> coalesce(seen.problem, '') then
    raise warning 'Pattern "%": % is not subscribed: %.', p.key, pgstream.qualified_name(target), failure;
  end if;
  if (seen.name, seen.problem) is distinct from (pgstream.plain_name(target), failure) then
    insert into pgstream.pattern_tables values (target, p.id, pgstream.plain_name(target), failure)
    on conflict (relid, pattern_id) do update set name = excluded.name, problem = excluded.problem;
  end if;
end
$$;

create or replace function pgstream.join_patterns(target oid, cause text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  p pgstream.subscription_patterns;
begin
  for p in select o.* from pgstream.subscription_patterns o, pg_class c where c.oid = target and pgstream.pattern_matches(o, c) order by o.id loop
    -- Serializable transactions would conflict over pgstream's indexes, so the job subscribes and backfills it.
    continue when cause = 'statement' and pgstream.is_serializable();
    perform pgstream.join_pattern(p, target, cause);
  end loop;
end
$$;

-- An entry that matches no column may be meant for a later table. One that is a slip away from a column is not.
create or replace function pgstream.check_column_pattern(p pgstream.subscription_patterns, entry text, targets oid[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  word text := substring(entry from '\.(\w+)$');
  meant text;
begin
  if entry !~ '[.\\[]' then
    perform pgstream.refuse(p.key, format('"%1$s" must match the whole of schema.table.column. Write ''.*\.%1$s''.', entry));
  elsif not exists (select from unnest(targets) t, pgstream.columns(t) where pgstream.matches(pgstream.plain_name(t) || '.' || attname, entry)) then
    if exists (select from pg_class c, pgstream.columns(c.oid) where c.oid = any (targets) and pgstream.matches(relname || '.' || attname, entry)) then
      perform pgstream.refuse(p.key, format('"%1$s" must match the whole of schema.table.column. Write ''.*\.%1$s''.', entry));
    end if;
    meant := (
      select name from (select distinct attname::text from unnest(targets) t, pgstream.columns(t)) c (name)
      where name <> word and case when abs(length(name) - length(word)) <= 2 then pgstream.edit_distance(word, name) <= least(2, length(word) / 4)
        or length(name) = length(word) and length(word) > 3 and string_to_array(word, null) @> string_to_array(name, null) and pgstream.edit_distance(word, name) = 2 end
      limit 1);
    if meant is not null then
      perform pgstream.refuse(p.key, format('"%s" matches no column. Did you mean "%s"? If it is for a later column, put its name in parentheses.', entry, meant));
    end if;
    raise warning 'Pattern "%": "%" matches no column yet.', p.key, entry;
  end if;
end
$$;

-- Runs with the author's rights.
create or replace function pgstream.check_pattern() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  s pgstream.subscriptions;
  pattern text;
begin
  if tg_op <> 'INSERT' and not pg_has_role(old.author, 'usage') then
    raise exception 'Pattern "%": only its author may change it. Write it as %.', old.key, old.author using errcode = 'insufficient_privilege';
  elsif tg_op = 'DELETE' then
    return old;
  end if;
  -- The author stays, so that a superuser's edit does not spread someone else's expressions to all tables.
  new.author := coalesce(old.author, quote_ident(current_user)::regrole);
  new.id := coalesce(old.id, new.id);
  s := pgstream.check_columns(jsonb_populate_record(s, to_jsonb(old)), jsonb_populate_record(s, to_jsonb(new) || '{"schema_name": "", "table_name": ""}'));
  perform pgstream.expressions_of(s);
  select s.operation, s.format, s.capture, s.replica_identity, s.payload_expression, coalesce(new.backfill, false)
  into new.operation, new.format, new.capture, new.replica_identity, new.payload_expression, new.backfill;
  if new.table_pattern is null then
    perform pgstream.refuse(new.key, 'table_pattern is required, such as ''public\..*''.');
  end if;
  foreach pattern in array array[new.table_pattern, new.except_pattern] || array(select jsonb_object_keys(pgstream.rules_of(new.exclude_columns, new.column_masks))) loop
    begin
      perform '' ~ pattern, pgstream.matches('', pattern);
    exception when invalid_regular_expression then
      perform pgstream.refuse(new.key, format('"%s" has an %s. For any text, write .* and for a dot, \.', pattern, sqlerrm));
    end;
  end loop;
  if tg_op = 'UPDATE' and (new.when_clause, new.payload_expression, new.payload_extensions, new.metadata_extensions)
      is not distinct from (old.when_clause, old.payload_expression, old.payload_extensions, old.metadata_extensions) then
    new.search_path := old.search_path;
    new.settings := old.settings;
  end if;
  return new;
end
$$;

-- After patterns have been written.
create or replace function pgstream.apply_pattern() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  was boolean;
  former oid[];
  matching oid[] := '{}';
  target oid;
begin
  if tg_relid <> 'pgstream.subscription_patterns'::regclass then
    return null;
  end if;
  was := pgstream.set_refreshing(true);
  former := array(select relid::oid from pgstream.pattern_tables where pattern_id = old.id or tg_op = 'TRUNCATE');
  if tg_op in ('INSERT', 'UPDATE') then
    matching := array(select oid from pg_class c where relkind in ('r', 'p') and pgstream.pattern_matches(new, c) order by oid);
    perform pgstream.check_column_pattern(new, entry, matching)
    from jsonb_object_keys(pgstream.rules_of(new.exclude_columns, new.column_masks)) entry where not pgstream.rules_of(old.exclude_columns, old.column_masks) ? entry;
    if matching = '{}' then
      raise warning 'Pattern "%": no table matches yet. table_pattern must match the whole of schema.table.', new.key;
    end if;
    for target in
      select oid from pg_class c where relispartition and relkind in ('r', 'p') and pg_partition_root(oid) <> all (matching)
        and pgstream.matches(pgstream.plain_name(oid), new.table_pattern) and not pgstream.matches(pgstream.plain_name(oid), new.except_pattern)
        and not pgstream.matches(pgstream.plain_name(pg_partition_root(oid)), new.except_pattern) limit 5
    loop
      raise warning 'Pattern "%": % matches, but a partition comes only under its parent. Make it match %.',
        new.key, pgstream.qualified_name(target), pgstream.qualified_name(pg_partition_root(target));
    end loop;
    -- All at once, so that no writer comes between two of them.
    perform pgstream.lock_tables(array_agg(oid), array_agg(oid) filter (
      where relreplident <> 'f' and new.replica_identity = 'full' and new.operation in ('UPDATE', 'DELETE', 'ALL') and new.capture <> 'trigger'))
    from pg_class where oid = any (matching) and pg_has_role(relowner, 'usage') and pg_has_role(new.author, relowner, 'usage');
  end if;
  perform pgstream.leave_patterns(t) from unnest(former) t;
  perform pgstream.refresh(array(select unnest(former) except select unnest(matching)), '{}');
  foreach target in array matching loop
    perform pgstream.join_pattern(new, target, 'written');
  end loop;
  delete from pgstream.pattern_secrets where pgstream.qualified_name(relid) is null or pattern_id not in (select id from pgstream.subscription_patterns);
  perform pgstream.set_refreshing(was);
  return null;
end
$$;
