-- Keeps a table of totals up to date, in this database or another, through Flink's JDBC sink.
-- It needs Flink's JDBC connector and Postgres's driver, as in plugins/.
--   create table revenue (status text primary key, orders bigint, total numeric);
CREATE CATALOG shop WITH ('type' = 'pgstream');

CREATE TABLE revenue (status STRING, orders BIGINT, total DECIMAL(38, 2), PRIMARY KEY (status) NOT ENFORCED)
WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'username' = '${JDBC_USER}',
  'password' = '${JDBC_PASSWORD}',
  'table-name' = 'revenue'
);

INSERT INTO revenue
SELECT status, COUNT(*), SUM(total) FROM shop.public.orders WHERE status IS NOT NULL GROUP BY status;
