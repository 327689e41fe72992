-- Excluded and masked columns.
--
-- An entry of exclude_columns or column_masks is a name, or in a pattern a regular expression. It
-- stands for every column that has ever had such a name, and for every name that such a column has
-- ever had. So a secret stays one when it is renamed, or dropped and added again. A rule is a mask,
-- or JSON null for an excluded column. suspects.sql adds the columns that may be copies of a secret.

-- On the whole name. Postgres takes (?i), which ignores letter case, only at the very start.
create or replace function pgstream.matches(name text, pattern text) returns boolean
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
begin
  return coalesce(
    name collate "C" ~ (
      case when starts_with(pattern, '(?i)') then '(?i)^(?:' || substr(pattern, 5) else '^(?:' || pattern end || ')$'),
    false);
end
$$;

-- As patterns see it: schema.table, with no quotes.
create or replace function pgstream.plain_name(target oid) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select (select nspname from pg_namespace where oid = relnamespace) || '.' || relname
    from pg_class
    where oid = target);
end
$$;

-- Exclusion wins over a mask.
create or replace function pgstream.rules_of(exclude_columns text[], column_masks jsonb) returns jsonb
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
begin
  return coalesce(nullif(column_masks, 'null'), '{}')
    || coalesce((select jsonb_object_agg(e, null) from unnest(exclude_columns) e), '{}');
end
$$;

-- The rules of the subscription's pattern, by regular expression.
create or replace function pgstream.pattern_rules(s pgstream.subscriptions) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  if s.pattern_id is null then
    return '{}';
  end if;
  return coalesce(
    (select pgstream.rules_of(exclude_columns, column_masks)
     from pgstream.subscription_patterns
     where id = s.pattern_id),
    '{}');
end
$$;

-- "former_masks" has the sealed salts that the row may keep. Those of another row could not be unsealed.
create or replace function pgstream.check_secrets(s pgstream.subscriptions, former_masks jsonb) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  wrong text;
  is_sealed boolean;
begin
  if array_position(array(select unnest(s.exclude_columns)), null) is not null
      or array_ndims(s.exclude_columns) > 1 then
    perform pgstream.refuse(s.key, 'exclude_columns must be a flat list of names.');
  elsif array_position(array(select unnest(s.reveal_columns)), null) is not null
      or array_ndims(s.reveal_columns) > 1 then
    perform pgstream.refuse(s.key, 'reveal_columns must be a flat list of names.');
  elsif jsonb_typeof(s.column_masks) not in ('object', 'null') then
    perform pgstream.refuse(s.key, 'column_masks must be a JSON object, such as {"email": {"hash": "SALT"}}.');
  end if;
  -- The mask itself is not quoted, since it can have a salt.
  select key, value #> '{hash,sealed}' is not null
  into wrong, is_sealed
  from jsonb_each(nullif(s.column_masks, 'null'))
  where value not in (
      select f.value from jsonb_each(nullif(former_masks, 'null')) f where f.value #> '{hash,sealed}' is not null)
    and not coalesce(
      value in (
        jsonb_build_object('hash', value ->> 'hash'),
        jsonb_build_object('stars', substring(value ->> 'stars' from '^[0-9]{1,6}$')::int),
        jsonb_build_object('truncate', substring(value ->> 'truncate' from '^[0-9]{1,9}$')::int))
      and value = jsonb_strip_nulls(value),
      false)
  limit 1;
  if is_sealed then
    perform pgstream.refuse(s.key, format(
      'the mask of "%s" has a salt that was sealed for another row. Give the salt itself: {"hash": "SALT"}.', wrong));
  elsif wrong is not null then
    perform pgstream.refuse(s.key, format(
      'the mask of "%s" must be one of {"hash": "SALT"}, {"stars": 12} and {"truncate": 20}, '
      'with a whole number below a million.',
      wrong));
  end if;
end
$$;

-- What a subscription that has no plan yet starts from: what was remembered for its pattern, or else
-- for another pattern or subscription that has had one of its entries, though that is deleted.
create or replace function pgstream.recall_secrets(s pgstream.subscriptions, entry_ids text[]) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  recalled jsonb;
  r record;
begin
  for r in
    select secrets, source = coalesce(s.pattern_id, s.id) as is_own, secrets -> 'entries' ?| entry_ids as is_alike
    from pgstream.remembered_secrets where relid = s.relid order by 2 desc, 3 desc, source
  loop
    if r.is_own then
      return r.secrets;
    end if;
    -- Drop the suspects that only resemble a secret which this subscription does not have.
    r.secrets := r.secrets || jsonb_build_object('suspects', (
      select coalesce(jsonb_object_agg(w.key, w.value), '{}')
      from jsonb_each(r.secrets -> 'suspects') w
      where (
        select bool_or(e.key = any (entry_ids))
        from jsonb_each(r.secrets -> 'entries') e, jsonb_array_elements_text(e.value -> 'names') name
        where lower(name) = w.value ->> 'of') is not false));
    if recalled is null then
      -- If it shares no entry with this subscription, keep only its entries: an edited entry may inherit them.
      recalled := case
        when r.is_alike then r.secrets
        else pgstream.pick(r.secrets, '{table,entries}') || '{"is_first": true}'
      end;
    elsif r.secrets -> 'table' = recalled -> 'table' then
      recalled := recalled || jsonb_build_object(
        'entries', (r.secrets -> 'entries') || (recalled -> 'entries'),
        'suspects', coalesce(case when r.is_alike then r.secrets -> 'suspects' end, '{}')
          || coalesce(recalled -> 'suspects', '{}'));
    end if;
  end loop;
  return recalled;
end
$$;

-- A plan's "secrets" as the table now is; null if there are no entries. Stored column numbers are used
-- only if the table's oid is unchanged, since restoring a dump can renumber the columns.
create or replace function pgstream.track_secrets(s pgstream.subscriptions, former jsonb, being_written boolean)
returns jsonb
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  prefix text;
  entries jsonb := '{}';
  e record;
  numbers int[];
  names text[];
  matched text[]; -- Each schema.table.column that a pattern's entry has matched.
  rules jsonb;
begin
  if s.exclude_columns is null and s.column_masks is null and s.pattern_id is null then
    return null;
  end if;
  prefix := pgstream.plain_name(s.relid) || '.';
  select jsonb_object_agg(id, rule) into rules from (
    select 'name ' || key, value from jsonb_each(pgstream.rules_of(s.exclude_columns, s.column_masks))
    union all
    select 'pattern ' || key, value from jsonb_each(pgstream.pattern_rules(s))) r (id, rule);
  if rules is null then
    return null;
  end if;
  former := coalesce(former, pgstream.recall_secrets(s, array(select jsonb_object_keys(rules))), '{"is_first": true}');
  for e in
    select key as id, substr(key, strpos(key, ' ') + 1) as key, value as rule,
      starts_with(key, 'pattern ') as is_pattern
    from jsonb_each(rules)
  loop
    names := array(
      select jsonb_array_elements_text(former #> array['entries', e.id, 'names'])
      union
      select e.key where not e.is_pattern);
    matched := array(select jsonb_array_elements_text(former #> array['entries', e.id, 'matched']));
    if e.is_pattern and not former -> 'entries' ? e.id then
      -- An edited entry that still matches a column's former full name takes over the names that it was given since.
      select coalesce(array_agg(distinct given), '{}'), coalesce(array_agg(distinct gone), '{}')
      into names, matched
      from jsonb_each(former -> 'entries') f, jsonb_array_elements_text(f.value -> 'names') given,
        jsonb_array_elements_text(f.value -> 'matched') gone
      where not pgstream.matches(prefix || given, case when starts_with(f.key, 'pattern ') then substr(f.key, 9) end)
        and pgstream.matches(gone, e.key)
        and gone not in (select prefix || attname from pgstream.columns(s.relid));
    end if;
    if e.is_pattern then
      matched := array(
        select unnest(matched) collate "C"
        union
        select prefix || attname
        from pgstream.columns(s.relid)
        where pgstream.matches(prefix || attname, e.key)
        order by 1);
    end if;
    numbers := array(
      select jsonb_array_elements_text(former #> array['entries', e.id, 'numbers'])::int
      where (former ->> 'table')::oid = s.relid::oid
      union
      select attnum from pgstream.columns(s.relid)
      where attname = any (names) or case when e.is_pattern then pgstream.matches(prefix || attname, e.key) end
      order by 1);
    if being_written and s.pattern_id is null and former #> array['entries', e.id] is null then
      if numbers = '{}' then
        perform pgstream.refuse(s.key, pgstream.no_such_column(s.relid, e.key));
      elsif e.rule <> 'null'
          and not pgstream.is_text((select atttypid from pgstream.columns(s.relid) where attname = e.key)) then
        perform pgstream.refuse(s.key,
          format('column "%s" is not text, so it cannot be masked. Put it in exclude_columns.', e.key));
      end if;
    end if;
    entries := entries || jsonb_build_object(e.id, jsonb_build_object(
      'rule', e.rule,
      'numbers', numbers,
      'matched', matched,
      'names', array(
        select unnest(names) collate "C"
        union
        select attname::text from pgstream.columns(s.relid) where attnum = any (numbers) order by 1),
      'types', array(
        select jsonb_array_elements_text(former #> array['entries', e.id, 'types']) collate "C"
        union
        select pgstream.type_family(atttypid) from pgstream.columns(s.relid) where attnum = any (numbers) order by 1)));
  end loop;
  return pgstream.track_suspects(
    s,
    jsonb_build_object('table', s.relid::oid, 'entries', entries, 'tickets', pgstream.hash_tickets(s, entries)),
    former);
end
$$;

-- See pgstream.remembered_secrets and pgstream.secret_names.
create or replace function pgstream.remember_secrets(target oid) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  o record;
  member oid;
begin
  for o in
    select coalesce((subscription).pattern_id, (subscription).id) as source,
      (subscription).pattern_id is not null as is_pattern, (plan).owner, (plan).secrets -> 'hidden' as hidden,
      pgstream.pick((plan).secrets, '{table,last,columns,suspects}')
        || jsonb_build_object('entries', (
          select jsonb_object_agg(key, value - 'rule') from jsonb_each((plan).secrets -> 'entries'))) as secrets
    from pgstream.planned(target)
    where (plan).secrets is not null
  loop
    -- A partition that is detached can join the pattern.
    for member in
      select m
      from (select target union select pgstream.family(target) where o.is_pattern) members (m)
      where o.secrets is distinct from (
        select secrets from pgstream.remembered_secrets where relid = m and source = o.source)
    loop
      delete from pgstream.remembered_secrets r
      where relid = member
        and (source = o.source
             or o.secrets -> 'entries' ?& array(select jsonb_object_keys(r.secrets -> 'entries'))
               and not exists (
                 select from pgstream.subscriptions where relid = target and coalesce(pattern_id, id) = r.source));
      insert into pgstream.remembered_secrets values (member, o.source, o.secrets);
      continue when member <> target;
      insert into pgstream.secret_names
      select substr(e.key, 9),
        case when not pgstream.matches(pgstream.plain_name(target) || '.' || name, substr(e.key, 9)) then o.owner end,
        lower(name), type
      from jsonb_each(o.secrets -> 'entries') e,
        lateral (
          select name, type
          from jsonb_array_elements_text(e.value -> 'names') name, jsonb_array_elements_text(e.value -> 'types') type
          union all
          select w.key, w.value ->> 'type' from jsonb_each(o.secrets -> 'suspects') w where o.hidden ? w.key
        ) secrets (name, type)
      where starts_with(e.key, 'pattern ')
      except
      select * from pgstream.secret_names;
    end loop;
  end loop;
end
$$;

create or replace function pgstream.is_text(type oid) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (select typcategory = 'S' from pg_type where oid = type);
end
$$;

-- The rule for each secret name. A column that is not text, or that two masks claim, is excluded.
-- A backfill or a preview can meet DDL that the plan has not followed yet, so today's columns count too.
create or replace function pgstream.named_secrets(target oid, secrets jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  prefix text := pgstream.plain_name(target) || '.';
begin
  return coalesce(
    (select jsonb_object_agg(name, case when rules = 1 and coalesce(pgstream.is_text(atttypid), true) then rule end)
     from (
       select name, count(distinct value -> 'rule'), (array_agg(value -> 'rule'))[1]
       from jsonb_each(secrets -> 'entries'),
         lateral (
           select jsonb_array_elements_text(value -> 'names') collate "C"
           union
           select attname::text from pgstream.columns(target)
           where (secrets ->> 'table')::oid = target and value -> 'numbers' @> to_jsonb(attnum)
             or case when starts_with(key, 'pattern ') then pgstream.matches(prefix || attname, substr(key, 9)) end
         ) names (name)
       group by name
     ) claimed (name, rules, rule)
     left join pgstream.columns(target) on attname = name::name),
    '{}');
end
$$;

-- Those rules, and the exclusion of each column that is withheld. The plan has it, unless DDL has come since.
create or replace function pgstream.hidden(target oid, secrets jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  named jsonb;
begin
  if secrets is null then
    return '{}';
  elsif secrets ->> 'basis' = pgstream.secrets_basis(target) then
    return secrets -> 'hidden';
  end if;
  named := pgstream.named_secrets(target, secrets);
  return named || pgstream.withheld(target, secrets, pgstream.suspects(target, secrets, named));
end
$$;

-- A backfill's cursor is in the checkpoint, so these tables are cut by pages. Anyone may read this.
create or replace view pgstream.tables_with_secret_keys as
select s.relid::oid from pgstream.subscriptions s join pgstream.plans p on p.subscription_id = s.id
where p.secrets is not null and pgstream.hidden(s.relid, p.secrets) ?| pgstream.table_key(s.relid);

-- What the job needs, also to judge DDL that reaches it before a new definition does.
create or replace function pgstream.secrets_for_the_log(s pgstream.subscriptions, secrets jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  if secrets is null then
    return null;
  end if;
  return jsonb_build_object(
    'hidden', pgstream.with_salts(s, pgstream.hidden(s.relid, secrets)),
    'patterns', pgstream.with_salts(s, pgstream.pattern_rules(s)),
    'likenesses', secrets -> 'likenesses',
    'is_watched', pgstream.watches_ddl(),
    'columns', array(
      select jsonb_build_object(
        'name', attname,
        'number', attnum,
        'type', atttypid::bigint,
        'text_type', case when pgstream.is_text(atttypid) then atttypid::bigint end)
      from pgstream.logged_columns(s.relid)));
end
$$;
