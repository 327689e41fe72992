-- Columns that no entry names, but that may hold a copy of a secret. Each is withheld until
-- reveal_columns names it. A suspect stays one when it is renamed.

-- Types between which a migration copies values count as one. The job knows this naming too.
create or replace function pgstream.type_family(type_id oid) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select case
      when typcategory = 'S' then 'text'
      when typcategory = 'N' then 'number'
      when typtype = 'd' then pgstream.type_family(typbasetype)
      when oid < 16384 then oid::text
      else typname::text
    end
    from pg_type
    where oid = type_id);
end
$$;

-- Why a column looks like a secret; null if it does not. A likeness has a secret's name in lower
-- case and its type's family. One that "is_exact" comes from another table of the pattern.
create or replace function pgstream.resemblance(a pg_attribute, likenesses jsonb) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select format(
      case
        when name = lower(a.attname) then 'has the name and type of "%s", which is secret or withheld elsewhere'
        else 'may be a copy of the secret "%s"'
      end,
      name)
    from jsonb_to_recordset(likenesses) l (name text, type text, is_exact boolean)
    where case when name = lower(a.attname) or not is_exact and strpos(lower(a.attname), name) > 0
        then type = pgstream.type_family(a.atttypid) end
      -- A whole row, as in an audit table.
      or a.atttypid >= 16384
        and name in (
          select lower(field #>> '{}')
          from jsonb_path_query(pgstream.describe_types(array[a.atttypid]), '$.*.fields[*].name') field)
    order by name limit 1);
end
$$;

create or replace function pgstream.is_revealed(target oid, secrets jsonb, name text) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return coalesce(secrets -> 'revealed' ? name, false)
    or exists (
      select from jsonb_array_elements_text(secrets -> 'revealed_by_pattern') entry
      where pgstream.matches(pgstream.plain_name(target) || '.' || name, entry));
end
$$;

-- Today's suspects by name, each with its number, the reason and the secret that this names.
-- "named" has the secrets that entries stand for. Only a column that was added, renamed or retyped
-- since "secrets" was made is judged by its name.
create or replace function pgstream.suspects(target oid, secrets jsonb, named jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  is_same boolean := (secrets ->> 'table')::oid = target;
  result jsonb := '{}';
  a pg_attribute;
  is_new boolean;
  reason text;
begin
  -- A generated column comes after those that it may be generated from.
  for a in
    select * from pgstream.columns(target)
    where not named ? attname
    order by attgenerated <> '', attnum
  loop
    is_new := is_same and a.attnum > (secrets ->> 'last')::int
      or secrets -> 'columns' ->> a.attname
        is distinct from (select typcategory::text from pg_type where oid = a.atttypid);
    continue when not (
      is_new and secrets -> 'likenesses' <> '[]'
      or a.attgenerated <> ''
      or coalesce(secrets -> 'suspects' <> '{}', false));
    reason := coalesce(
      (select value ->> 'reason'
       from jsonb_each(secrets -> 'suspects')
       where key = a.attname or is_same and value -> 'number' = to_jsonb(a.attnum)
       limit 1),
      (select format('is generated from the secret "%s"', source.attname)
       from pg_attrdef, regexp_matches(adbin::text, ':varattno ([0-9]+)', 'g') m
       join pgstream.columns(target) source on attnum = m[1]::int
       where a.attgenerated <> ''
         and adrelid = target
         and adnum = a.attnum
         and (named ? source.attname
              or result ? source.attname and not pgstream.is_revealed(target, secrets, source.attname))
       limit 1),
      case when is_new then pgstream.resemblance(a, secrets -> 'likenesses') end);
    if reason is not null then
      result := result || jsonb_build_object(a.attname, jsonb_build_object(
        'number', a.attnum,
        'type', pgstream.type_family(a.atttypid),
        'reason', reason,
        'of', lower(substring(reason from '"(.*)"'))));
    end if;
  end loop;
  return result;
end
$$;

-- The rules for the suspects that reveal_columns does not name.
create or replace function pgstream.withheld(target oid, secrets jsonb, suspects jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select coalesce(jsonb_object_agg(name, null), '{}')
    from jsonb_object_keys(suspects) name
    where not pgstream.is_revealed(target, secrets, name));
end
$$;

-- A digest of everything in a table's definition that a column's rule depends on.
create or replace function pgstream.secrets_basis(target oid) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select encode(
      sha256(convert_to(
        concat(
          target, target::regclass, array_agg(concat_ws(' ', attnum, atttypid, attgenerated, attname) order by attnum)),
        getdatabaseencoding())),
      'hex')
    from pg_attribute
    where attrelid = target and attnum > 0 and not attisdropped);
end
$$;

-- Completes a plan's "secrets", which has its entries, from the former ones.
create or replace function pgstream.track_suspects(s pgstream.subscriptions, secrets jsonb, former jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  p pgstream.subscription_patterns := (select o from pgstream.subscription_patterns o where id = s.pattern_id);
  of_others jsonb := to_jsonb(array(
    select distinct jsonb_build_object('name', name, 'type', type, 'is_exact', true) from pgstream.secret_names
    where p.id is not null and secrets -> 'entries' ? ('pattern ' || entry)
      and pg_has_role(pgstream.owner_of(s.relid), to_regrole(quote_ident(owner)), 'usage') is not false order by 1));
  before jsonb;
  named jsonb := pgstream.named_secrets(s.relid, secrets);
  suspects jsonb;
begin
  select secrets || jsonb_build_object(
    'last', coalesce(max(attnum), 0),
    'columns', coalesce(jsonb_object_agg(attname, (select typcategory::text from pg_type where oid = atttypid)), '{}'),
    'revealed', coalesce(s.reveal_columns, '{}'),
    'revealed_by_pattern', coalesce(p.reveal_columns, '{}'),
    'likenesses', of_others || to_jsonb(array(
      select distinct jsonb_build_object('name', lower(name), 'type', type, 'is_exact', false)
      from (
        select name, type
        from jsonb_each(secrets -> 'entries') e, jsonb_array_elements_text(e.value -> 'names') name,
          jsonb_array_elements_text(e.value -> 'types') type
        union all
        select key, value ->> 'type' from jsonb_each(former -> 'suspects') where former -> 'hidden' ? key
      ) own (name, type)
      order by 1)))
  into secrets
  from pgstream.columns(s.relid);
  before := case
    -- The author has seen the columns that are there, unless the pattern had secrets before this table joined.
    when former ? 'is_first' and of_others <> '[]' then '{"last": 0}'
    when former ? 'last' then pgstream.pick(former, '{table,last,columns,suspects}')
    else '{}' end;
  suspects := pgstream.suspects(s.relid, secrets || before, named);
  return secrets || jsonb_build_object(
    'suspects', suspects,
    'hidden', named || pgstream.withheld(s.relid, secrets, suspects),
    'basis', pgstream.secrets_basis(s.relid));
end
$$;

-- The problem that a subscription has while a column that it would send is withheld.
create or replace function pgstream.withheld_problem(s pgstream.subscriptions, secrets jsonb) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select format('in %s, ', pgstream.qualified_name(s.relid))
      || string_agg(format('column "%s" is withheld, since it %s', key, value ->> 'reason'), '; ' order by key)
      || format(
        '; name it in %sreveal_columns to send it, or in exclude_columns to keep it out',
        case when s.pattern_id is not null then 'the pattern''s ' end)
    from jsonb_each(secrets -> 'suspects')
    where secrets -> 'hidden' ? key
      and (s.payload_expression is null and key = any (coalesce(s.column_names, array[key]))
           or key = any (pgstream.table_key(s.relid))));
end
$$;
