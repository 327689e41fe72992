-- Takes the secrets out of a row under trigger capture. All but hidden_code runs as the writer.

-- An object with only these fields.
create or replace function pgstream.pick(value jsonb, names text[]) returns jsonb
language plpgsql immutable strict set search_path = pg_catalog, pg_temp as $$
begin
  return (select coalesce(jsonb_object_agg(field, value -> field), '{}') from unnest(names) field where value ? field);
end
$$;

-- The same for a row whose listed columns may have been renamed since its trigger was written. It does
-- not query the catalog, where the writer's snapshot may be older than the DDL.
create or replace function pgstream.pick_renamed(value jsonb, names text[], target oid, numbers int[]) returns jsonb
language plpgsql stable strict set search_path = pg_catalog, pg_temp as $$
begin
  if not value ?& names then
    names := names || array(
      select (pg_identify_object_as_address('pg_class'::regclass, target, number)).object_names[3]
      from unnest(numbers) number);
  end if;
  return pgstream.pick(value, names);
end
$$;

-- The statements that leave the rules by name, as they are at the time of the write, in pgstream_rules.
create or replace function pgstream.hidden_code(s pgstream.subscriptions, secrets jsonb) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
  select pgstream.render($code${{mark}}
      pgstream_rules := pgstream.hidden_now(
          {{table}}, {{hidden:L}}, {{numbers:L}}, {{patterns:L}},
          tg_table_schema || '.' || tg_table_name || '.')
        || {{other_rules:L}}
        || jsonb_build_object('mark', pgstream_mark);$code$,
    jsonb_build_object(
      'mark', case when secrets -> 'tickets' <> 'null' then $code$
      pgstream_mark := coalesce(pgstream_mark, gen_random_uuid()::text);$code$ end,
      'table', s.relid::oid,
      'hidden', pgstream.hidden(s.relid, secrets)::text,
      'numbers', (select coalesce(jsonb_object_agg(attname, attnum), '{}')::text from pgstream.columns(s.relid)),
      'patterns', (
        select coalesce(jsonb_object_agg(substr(key, 9), value -> 'rule'), '{}')::text
        from jsonb_each(secrets -> 'entries')
        where starts_with(key, 'pattern ')),
      'other_rules', pgstream.pick(secrets, '{table,last,likenesses,tickets}')::text))
  where secrets is not null
$$;

-- "numbers" has the columns as they were when the trigger was written. It does not query the catalog,
-- where the writer's snapshot may be older than the DDL.
create or replace function pgstream.hidden_now(target oid, hidden jsonb, numbers jsonb, patterns jsonb, prefix text)
returns jsonb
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

-- The rule for a column that the trigger's code does not know; null to send it. One that the writer's
-- snapshot cannot see is withheld.
create or replace function pgstream.rule_of_added(added text, rules jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return coalesce(
    (select case when count(distinct value) > 1 then 'null' else (array_agg(value))[1] end
     from jsonb_each(rules -> 'patterns')
     where pgstream.matches((rules ->> 'prefix') || added, key)),
    case
      when not exists (
          select from pgstream.columns((rules ->> 'table')::oid) a
          where attname = added
            and (attnum <= (rules ->> 'last')::int or attgenerated = '')
            and pgstream.resemblance(a, rules -> 'likenesses') is null)
        then 'null'::jsonb
    end);
end
$$;

-- A row's JSON without its secrets. A value that is to be hashed becomes a token, as salts.sql explains.
create or replace function pgstream.conceal(fields jsonb, rules jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
  name text;
  rule jsonb;
  masked text;
begin
  for name, rule in
    select key, value from jsonb_each(rules -> 'hidden')
    union all
    select added, pgstream.rule_of_added(added, rules) from jsonb_object_keys(fields) added
    where not rules -> 'known' ? added and not rules -> 'hidden' ? added
  loop
    continue when rule is null or rule <> 'null' and fields ->> name is null;
    masked := case
      when jsonb_typeof(fields -> name) <> 'string' then null
      when rule ? 'hash' then (rules ->> 'mark') || (rules -> 'tickets' ->> (rule #>> '{hash,sealed}')) || ' '
        || encode(convert_to(fields ->> name, 'UTF8'), 'hex') || (rules ->> 'mark')
      when rule ? 'stars' then repeat('*', (rule ->> 'stars')::int)
      else left(fields ->> name, (rule ->> 'truncate')::int) end;
    fields := case when masked is null then fields - name else jsonb_set(fields, array[name], to_jsonb(masked)) end;
  end loop;
  return fields;
end
$$;
