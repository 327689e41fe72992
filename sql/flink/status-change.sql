-- Publishes an order, old and new, whenever its status changes.
LOAD MODULE pgstream;

CREATE TABLE changes (
  tg_op STRING,
  tg_table_name STRING,
  payload STRING METADATA VIRTUAL,
  `key` STRING METADATA VIRTUAL,
  id STRING METADATA VIRTUAL
) WITH ('connector' = 'pgstream', 'tables' = 'public.orders');

CREATE TABLE status_changes (payload STRING, `key` STRING METADATA, id STRING METADATA)
WITH ('connector' = 'pgstream-kafka');

INSERT INTO status_changes
SELECT pgstream_columns(payload, ARRAY['id', 'status']), `key`, id
FROM changes
WHERE tg_table_name = 'orders' AND tg_op = 'UPDATE' AND pgstream_changed(payload, 'status');
