-- Sends each new order with its customer's address, looked up in Postgres as the order passes.
-- It keeps no state. It needs Flink's JDBC connector and Postgres's driver, as in plugins/.
CREATE TABLE changes (
  tg_op STRING,
  tg_table_name STRING,
  `new` ROW<id INT, user_id INT>,
  seen AS PROCTIME()
) WITH ('connector' = 'pgstream', 'tables' = 'public.orders');

CREATE TABLE users (id INT, email STRING)
WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'username' = '${JDBC_USER}',
  'password' = '${JDBC_PASSWORD}',
  'table-name' = 'users'
);

CREATE TABLE outgoing (payload STRING, id STRING METADATA) WITH ('connector' = 'pgstream-kafka');

CREATE VIEW new_orders AS
SELECT `new`.id AS id, `new`.user_id AS user_id, seen FROM changes WHERE tg_table_name = 'orders' AND tg_op = 'INSERT';

INSERT INTO outgoing
SELECT JSON_OBJECT('id' VALUE o.id, 'email' VALUE u.email), 'order-' || CAST(o.id AS STRING)
FROM new_orders AS o
LEFT JOIN users FOR SYSTEM_TIME AS OF o.seen AS u ON u.id = o.user_id;
