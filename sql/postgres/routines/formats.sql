-- What Postgres must know of a subscription's format. Only the job turns a change into a format's bytes.

create or replace function pgstream.format_of(s pgstream.subscriptions) returns pgstream.formats
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return (select f from pgstream.formats f where name = s.format);
end
$$;

create or replace function pgstream.is_upsert(s pgstream.subscriptions) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return exists (select from pgstream.formats where name = s.format and is_upsert);
end
$$;
