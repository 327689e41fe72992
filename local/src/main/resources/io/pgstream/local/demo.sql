create table orders (id serial primary key, status text, total numeric, tags text[]);
insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name)
values ('order-changed', 1, 'ALL', 'public', 'orders');

insert into orders (status, total, tags) values ('pending', 99.99, '{gift}');

update orders set status = 'shipped' where id = 1;

delete from orders where id = 1;

insert into orders (status, total) values ('pending', 5);

insert into pgstream.events (payload, stream_id) values ('{"type": "day-closed", "orders": 1}', 1);

create table visits (day date primary key, visitors int) partition by range (day);
create table visits_2024 partition of visits for values from ('2024-01-01') to ('2025-01-01');
create table visits_2025 partition of visits for values from ('2025-01-01') to ('2026-01-01');
insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name, format)
values ('visits', 1, 'ALL', 'public', 'visits', 'row');
insert into visits values ('2024-12-31', 17);

insert into visits values ('2025-01-01', 42);

-- No row event says so, but the topic follows: the row of 2024 gets a tombstone.
drop table visits_2024;
