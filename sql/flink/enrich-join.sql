-- Keeps a topic of orders with their customer's address, up to date as either table changes.
-- The catalog knows the tables' columns and keys, and all its tables share one slot.
CREATE CATALOG shop WITH ('type' = 'pgstream');

CREATE TABLE orders_with_customer (id INT, status STRING, email STRING, PRIMARY KEY (id) NOT ENFORCED)
WITH (
  'connector' = 'upsert-kafka',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'topic' = '${TOPIC:-orders-with-customer}',
  'key.format' = 'json',
  'value.format' = 'json'
);

INSERT INTO orders_with_customer
SELECT o.id, o.status, u.email
FROM shop.public.orders AS o
JOIN shop.public.users AS u ON u.id = o.user_id;
