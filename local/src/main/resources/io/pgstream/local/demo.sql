create table orders (id serial primary key, status text, total numeric, tags text[]);
insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name)
values ('order-changed', 1, 'ALL', 'public', 'orders');

insert into orders (status, total, tags) values ('pending', 99.99, '{gift}');

update orders set status = 'shipped' where id = 1;

delete from orders where id = 1;

insert into orders (status, total) values ('pending', 5);

insert into pgstream.events (payload, stream_id) values ('{"type": "day-closed", "orders": 1}', 1);
