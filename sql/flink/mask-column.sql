-- Publishes new and changed users with all but the domain of their address hidden.
LOAD MODULE pgstream;

CREATE TABLE users (
  tg_op STRING,
  tg_table_name STRING,
  `new` ROW<email STRING>,
  `old` ROW<email STRING>,
  payload STRING METADATA VIRTUAL,
  `key` STRING METADATA VIRTUAL
) WITH ('connector' = 'pgstream', 'tables' = 'public.users');

CREATE TABLE masked (payload STRING, `key` STRING METADATA) WITH ('connector' = 'pgstream-kafka');

-- A row that the event does not have stays null.
INSERT INTO masked
SELECT pgstream_extend(
         pgstream_extend(payload, 'new.email', REGEXP_REPLACE(`new`.email, '^[^@]*', '***')),
         'old.email', REGEXP_REPLACE(`old`.email, '^[^@]*', '***')),
       `key`
FROM users
WHERE tg_table_name = 'users' AND tg_op IN ('INSERT', 'UPDATE');
