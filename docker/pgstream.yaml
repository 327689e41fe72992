stream:
  id: 1
postgres:
  url: postgresql://postgres:5432/shop
  username: postgres
  password: ${PGPASSWORD}
kafka:
  brokers: kafka:9092
  topic: events
flink:
  execution.checkpointing.dir: file:///var/lib/pgstream
  # Inside the container only; compose publishes it on the host's loopback address.
  rest.bind-address: 0.0.0.0
  rest.port: 8081
