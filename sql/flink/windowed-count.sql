-- Counts each table's changes in windows of commit time. The last window closes on a quiet stream too.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE changes (
  tg_table_name STRING,
  commit_time TIMESTAMP_LTZ(3) METADATA VIRTUAL,
  WATERMARK FOR commit_time AS SOURCE_WATERMARK()
) WITH ('connector' = 'pgstream', 'tables' = 'public.orders,public.users');

CREATE TABLE counts (payload STRING, `key` STRING METADATA) WITH ('connector' = 'pgstream-kafka');

INSERT INTO counts
SELECT
  JSON_OBJECT('table' VALUE tg_table_name, 'from' VALUE CAST(window_start AS STRING), 'changes' VALUE COUNT(*)),
  tg_table_name
FROM TUMBLE(TABLE changes, DESCRIPTOR(commit_time), INTERVAL '${WINDOW_SECONDS:-60}' SECOND)
WHERE tg_table_name IS NOT NULL
GROUP BY tg_table_name, window_start, window_end;
