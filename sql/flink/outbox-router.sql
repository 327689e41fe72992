-- Routes the rows of an outbox table of your own: one topic for each kind of aggregate.
--   create table outbox (id uuid primary key, aggregate_type text, aggregate_id text, type text, payload jsonb);
CREATE TABLE outbox (
  tg_op STRING,
  tg_table_name STRING,
  `new` ROW<id STRING, aggregate_type STRING, aggregate_id STRING, `type` STRING, payload STRING>,
  default_topic STRING METADATA FROM 'topic' VIRTUAL
) WITH ('connector' = 'pgstream', 'tables' = 'public.outbox');

CREATE TABLE routed (
  payload STRING,
  topic STRING METADATA,
  `key` STRING METADATA,
  headers MAP<STRING, STRING> METADATA,
  id STRING METADATA
) WITH ('connector' = 'pgstream-kafka');

INSERT INTO routed
SELECT
  `new`.payload,
  default_topic || '.' || `new`.aggregate_type,
  `new`.aggregate_id,
  MAP['type', `new`.`type`],
  `new`.id
FROM outbox
WHERE tg_table_name = 'outbox' AND tg_op = 'INSERT';
