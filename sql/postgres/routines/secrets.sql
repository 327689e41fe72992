-- Excluded and masked columns.
--
-- An entry of exclude_columns or column_masks is a name, or in a pattern a regular expression. It
-- stands for every column that has ever had such a name, and for every name that such a column has
-- ever had. So a secret stays one when it is renamed, or dropped and added again. A rule is a mask,
-- or JSON null for an excluded column.

-- On the whole name. Postgres takes (?i), which ignores letter case, only at the very start.
create or replace function pgstream.matches(name text, pattern text) returns boolean
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select coalesce(name collate "C" ~ regexp_replace(pattern, E'^(\\(\\?i\\))?(.*)$', E'\\1^(?:\\2)$'), false)
$$;

-- As patterns see it: schema.table, with no quotes.
create or replace function pgstream.plain_name(target oid) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (select (select nspname from pg_namespace where oid = relnamespace) || '.' || relname from pg_class where oid = target);
end
$$;

-- Exclusion wins over a mask.
create or replace function pgstream.rules_of(exclude_columns text[], column_masks jsonb) returns jsonb
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select coalesce(nullif(column_masks, 'null'), '{}') || coalesce((select jsonb_object_agg(e, null) from unnest(exclude_columns) e), '{}')
$$;

-- The rules of the subscription's pattern, by regular expression.
create or replace function pgstream.pattern_rules(s pgstream.subscriptions) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  if s.pattern_id is null then
    return '{}';
  end if;
  return coalesce((select pgstream.rules_of(exclude_columns, column_masks) from pgstream.subscription_patterns where id = s.pattern_id), '{}');
end
$$;

create or replace function pgstream.check_secrets(subscription_key text, exclude_columns text[], column_masks jsonb) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  wrong text;
begin
  if array_position(array(select unnest(exclude_columns)), null) is not null or array_ndims(exclude_columns) > 1 then
    perform pgstream.refuse(subscription_key, 'exclude_columns must be a flat list of names.');
  elsif jsonb_typeof(column_masks) not in ('object', 'null') then
    perform pgstream.refuse(subscription_key, 'column_masks must be a JSON object, such as {"email": {"hash": "SALT"}}.');
  end if;
  -- The mask itself is not quoted, since it can have a salt.
  wrong := (
    select key from jsonb_each(nullif(column_masks, 'null'))
    where not coalesce(value in (
      jsonb_build_object('hash', value ->> 'hash'),
      jsonb_build_object('stars', substring(value ->> 'stars' from '^[0-9]{1,6}$')::int),
      jsonb_build_object('truncate', substring(value ->> 'truncate' from '^[0-9]{1,9}$')::int)) and value = jsonb_strip_nulls(value), false)
    limit 1);
  if wrong is not null then
    perform pgstream.refuse(subscription_key, format(
      'the mask of "%s" must be one of {"hash": "SALT"}, {"stars": 12} and {"truncate": 20}, with a whole number below a million.', wrong));
  end if;
end
$$;

-- A plan's "secrets" as the table now is; null if there are no entries. Column numbers count only
-- in the table that they are from, which a restored dump is not.
create or replace function pgstream.track_secrets(s pgstream.subscriptions, former jsonb, being_written boolean) returns jsonb
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  prefix text;
  entries jsonb := '{}';
  e record;
  numbers int[];
  names text[];
  matched text[]; -- Each schema.table.column that a pattern's entry has matched.
begin
  if s.exclude_columns is null and s.column_masks is null and s.pattern_id is null then
    return null;
  end if;
  prefix := pgstream.plain_name(s.relid) || '.';
  if former is null and s.pattern_id is not null then
    former := (select secrets from pgstream.pattern_secrets where relid = s.relid and pattern_id = s.pattern_id);
  end if;
  for e in
    select 'name ' || key as id, key, value as rule, false as is_pattern from jsonb_each(pgstream.rules_of(s.exclude_columns, s.column_masks))
    union all
    select 'pattern ' || key, key, value, true from jsonb_each(pgstream.pattern_rules(s))
  loop
    names := array(select jsonb_array_elements_text(former #> array['entries', e.id, 'names']) union select e.key where not e.is_pattern);
    matched := array(select jsonb_array_elements_text(former #> array['entries', e.id, 'matched']));
    if e.is_pattern and former #> array['entries', e.id] is null then
      -- An edited entry that still matches a column's former full name takes over the names that it was given since.
      select coalesce(array_agg(distinct given), '{}'), coalesce(array_agg(distinct gone), '{}') into names, matched
      from jsonb_each(former -> 'entries') f, jsonb_array_elements_text(f.value -> 'names') given, jsonb_array_elements_text(f.value -> 'matched') gone
      where not pgstream.matches(prefix || given, case when starts_with(f.key, 'pattern ') then substr(f.key, 9) end) and pgstream.matches(gone, e.key)
        and gone not in (select prefix || attname from pgstream.columns(s.relid));
    end if;
    if e.is_pattern then
      matched := array(select unnest(matched) collate "C" union select prefix || attname from pgstream.columns(s.relid) where pgstream.matches(prefix || attname, e.key) order by 1);
    end if;
    numbers := array(
      select jsonb_array_elements_text(former #> array['entries', e.id, 'numbers'])::int where (former ->> 'table')::oid = s.relid::oid
      union
      select attnum from pgstream.columns(s.relid) where attname = any (names) or case when e.is_pattern then pgstream.matches(prefix || attname, e.key) end
      order by 1);
    if being_written and s.pattern_id is null and former #> array['entries', e.id] is null then
      if numbers = '{}' then
        perform pgstream.refuse(s.key, pgstream.no_such_column(s.relid, e.key));
      elsif e.rule <> 'null' and not pgstream.is_text((select atttypid from pgstream.columns(s.relid) where attname = e.key)) then
        perform pgstream.refuse(s.key, format('column "%s" is not text, so it cannot be masked. Put it in exclude_columns.', e.key));
      end if;
    end if;
    entries := entries || jsonb_build_object(e.id, jsonb_build_object('rule', e.rule, 'numbers', numbers, 'matched', matched, 'names',
      array(select unnest(names) collate "C" union select attname::text from pgstream.columns(s.relid) where attnum = any (numbers) order by 1)));
  end loop;
  return case when entries <> '{}' then jsonb_build_object('table', s.relid::oid, 'entries', entries) end;
end
$$;

-- See pgstream.pattern_secrets.
create or replace function pgstream.remember_secrets(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  insert into pgstream.pattern_secrets
  select member, (subscription).pattern_id, (plan).secrets from pgstream.planned(target), pgstream.family(target) member
  where (subscription).pattern_id is not null and (plan).secrets @? '$.entries.*.names[*]'
    and (plan).secrets is distinct from (select secrets from pgstream.pattern_secrets where relid = member and pattern_id = (subscription).pattern_id)
  on conflict (relid, pattern_id) do update set secrets = excluded.secrets;
end
$$;

create or replace function pgstream.is_text(type oid) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
  select typcategory = 'S' from pg_type where oid = type
$$;

-- The rule for each secret name. A column that is not text, or that two masks claim, is excluded.
-- A backfill or a preview can meet DDL that the plan has not followed yet, so today's columns count too.
create or replace function pgstream.hidden(target oid, secrets jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  prefix text;
begin
  if secrets is null then
    return '{}';
  end if;
  prefix := pgstream.plain_name(target) || '.';
  return coalesce((
    select jsonb_object_agg(name, case when rules = 1 and coalesce(pgstream.is_text(atttypid), true) then rule end)
    from (
      select name, count(distinct value -> 'rule'), (array_agg(value -> 'rule'))[1]
      from jsonb_each(secrets -> 'entries'), lateral (
        select jsonb_array_elements_text(value -> 'names') collate "C"
        union
        select attname::text from pgstream.columns(target)
        where (secrets ->> 'table')::oid = target and value -> 'numbers' @> to_jsonb(attnum)
          or case when starts_with(key, 'pattern ') then pgstream.matches(prefix || attname, substr(key, 9)) end) names (name)
      group by name) claimed (name, rules, rule)
    left join pgstream.columns(target) on attname = name::name), '{}');
end
$$;

-- The primary key, unless a secret in it would make the keys of two rows alike.
create or replace function pgstream.visible_key(target oid, secrets jsonb) returns text[]
language sql stable set search_path = pg_catalog, pg_temp as $$
  select case when exists (select from jsonb_each(pgstream.hidden(target, secrets)) where key = any (columns) and not value ? 'hash') then '{}' else columns end
  from pgstream.primary_key(target) columns
$$;

-- A backfill's cursor is in the checkpoint, so these tables are cut by pages. Anyone may read this.
create or replace view pgstream.tables_with_secret_keys as
select s.relid::oid from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
where p.secrets is not null and pgstream.hidden(s.relid, p.secrets) ?| pgstream.primary_key(s.relid);

-- What the job needs, also to judge DDL that reaches it before a new definition does.
create or replace function pgstream.secrets_for_the_log(s pgstream.subscriptions, secrets jsonb) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
  select jsonb_build_object('hidden', pgstream.hidden(s.relid, secrets), 'patterns', pgstream.pattern_rules(s),
    'columns', array(select jsonb_build_object('name', attname, 'number', attnum, 'text_type', case when pgstream.is_text(atttypid) then atttypid::bigint end)
                     from pgstream.logged_columns(s.relid)))
  where secrets is not null
$$;

-- The same for a trigger: a call that gives the rules by name at the time of the write.
create or replace function pgstream.hidden_code(s pgstream.subscriptions, secrets jsonb) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select format('pgstream.hidden_now(%s, %L, %L, %L, tg_table_schema || ''.'' || tg_table_name || ''.'')', s.relid::oid, hidden,
    (select coalesce(jsonb_object_agg(attname, attnum), '{}') from pgstream.columns(s.relid)),
    (select coalesce(jsonb_object_agg(substr(key, 9), value -> 'rule'), '{}') from jsonb_each(secrets -> 'entries') where starts_with(key, 'pattern ')))
  from pgstream.hidden(s.relid, secrets) hidden where secrets is not null
$$;

-- "numbers" has the columns as they were when the trigger was written. It does not query the catalog,
-- where the writer's snapshot may be older than the DDL.
create or replace function pgstream.hidden_now(target oid, hidden jsonb, numbers jsonb, patterns jsonb, prefix text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  now jsonb := hidden;
  secret text;
  name text;
begin
  for secret in select jsonb_object_keys(hidden) loop
    name := (pg_identify_object_as_address('pg_class'::regclass, target, (numbers ->> secret)::int)).object_names[3];
    if name <> secret then
      now := now || jsonb_build_object(name, case when not hidden ? name then hidden -> secret end);
    end if;
  end loop;
  return jsonb_build_object('hidden', now, 'known', numbers, 'patterns', patterns, 'prefix', prefix);
end
$$;

-- A row's JSON without its secrets.
create or replace function pgstream.conceal(fields jsonb, rules jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  name text;
  rule jsonb;
begin
  for name, rule in
    select key, h.value from jsonb_each(rules -> 'hidden') h
    union all
    select added, p.value from jsonb_each(rules -> 'patterns') p, jsonb_object_keys(fields) added
    where not rules -> 'known' ? added and not rules -> 'hidden' ? added and pgstream.matches((rules ->> 'prefix') || added, p.key)
  loop
    if rule = 'null' or jsonb_typeof(fields -> name) not in ('string', 'null') then
      fields := fields - name;
    elsif fields ->> name is not null then
      fields := jsonb_set(fields, array[name], to_jsonb(case
        when rule ? 'hash' then encode(sha256(convert_to((rule ->> 'hash') || (fields ->> name), 'UTF8')), 'hex')
        when rule ? 'stars' then repeat('*', (rule ->> 'stars')::int)
        else left(fields ->> name, (rule ->> 'truncate')::int) end));
    end if;
  end loop;
  return fields;
end
$$;
