-- Makes the text of code and of JSON.

-- A template with each {{name}} replaced by that field of "parts". As in format(), {{name:L}} gives the field
-- as a literal and {{name:I}} as an identifier. A null is nothing, or the literal NULL. What is put in is not
-- read again, so it may be anyone's text.
create or replace function pgstream.render(template text, parts jsonb) returns text
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
declare
  pieces text[] := string_to_array(template, '{{');
  placeholder text;
  name text;
begin
  for i in 2..cardinality(pieces) loop
    placeholder := split_part(pieces[i], '}}', 1);
    name := split_part(placeholder, ':', 1);
    if not parts ? name then
      raise exception 'pgstream has no value for {{%}}', placeholder;
    end if;
    pieces[i] := concat(
      case placeholder
        when name then parts ->> name
        when name || ':I' then quote_ident(parts ->> name)
        else quote_nullable(parts ->> name)
      end,
      substr(pieces[i], length(placeholder) + 3));
  end loop;
  return array_to_string(pieces, '');
end
$$;

-- An object as Kafka's keys have it: its fields in their order, and no space between tokens.
create or replace function pgstream.compact(value text) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
  select regexp_replace(value, E'("(?:[^"\\\\]|\\\\.)*")|\\s+', E'\\1', 'g')
$$;
