# Postgres, Kafka and pgstream on Flink. After "mvn package":
#   PGPASSWORD=choose-one docker compose -f docker/compose.yaml up --build
name: pgstream

services:
  postgres:
    image: postgres:17
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_DB: shop
      POSTGRES_PASSWORD: ${PGPASSWORD:?set PGPASSWORD to a password for Postgres}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres, -d, shop]
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093,HOST://:9094
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092,HOST://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9094:9094"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9092"]
      interval: 5s
      retries: 30

  flink:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    user: flink
    entrypoint: [sh, -c, "pgstream install --config /etc/pgstream.yaml && exec pgstream run --config /etc/pgstream.yaml"]
    environment:
      PGPASSWORD: ${PGPASSWORD}
    ports: ["127.0.0.1:8081:8081"]
    volumes:
      - ./pgstream.yaml:/etc/pgstream.yaml:ro
      - checkpoints:/var/lib/pgstream
    stop_grace_period: 30s
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}

volumes:
  postgres:
  kafka:
  checkpoints:
