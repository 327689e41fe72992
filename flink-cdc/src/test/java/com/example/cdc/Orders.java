package com.example.cdc;

import io.pgstream.api.PgstreamSink;
import io.pgstream.cdc.PgstreamDeserializer;
import io.pgstream.event.Event;
import io.pgstream.udfs.functions.ChangedFunction;
import java.util.Map;
import java.util.Properties;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.cdc.connectors.postgres.source.PostgresSourceBuilder;
import org.apache.flink.cdc.connectors.postgres.source.PostgresSourceBuilder.PostgresIncrementalSource;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.StringData;

/** The manual's example as a whole job, which FlinkCdcIT runs beside pgstream's own reader. */
public final class Orders {
  private Orders() {}

  public static void main(String[] args) throws Exception {
    String name = System.getenv("NAME");
    String topic = System.getenv("TOPIC");
    String brokers = System.getenv("BROKERS");
    long streamId = Long.parseLong(System.getenv("STREAM"));
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            Configuration.fromMap(
                Map.of(
                    "parallelism.default", "1",
                    "pipeline.generic-types", "false",
                    "restart-strategy.type", "none",
                    "execution.checkpointing.interval", "200ms",
                    "rest.bind-address", "127.0.0.1",
                    "jobmanager.bind-host", "127.0.0.1",
                    "taskmanager.bind-host", "127.0.0.1")));
    PostgresSourceBuilder<Event> builder =
        PostgresIncrementalSource.<Event>builder()
            .hostname("127.0.0.1")
            .port(Integer.parseInt(System.getenv("PORT")))
            .username(System.getenv("USER"))
            .password(System.getenv("PASSWORD"))
            .database(name)
            .slotName(name)
            // Bounds such as 9 and 10 are in another order as text.
            .splitSize(8);

    Properties debezium = PgstreamDeserializer.debeziumProperties();
    debezium.setProperty("publication.name", "cdc");
    var source =
        builder
            .schemaList("public", "pgstream")
            .tableList("public.orders", "pgstream.events")
            .debeziumProperties(debezium)
            .deserializer(
                new PgstreamDeserializer(streamId, topic).withName("public.orders", "order"))
            .build();
    var sink =
        PgstreamSink.builder()
            .set("kafka.brokers", brokers)
            .set("kafka.topic", topic)
            .set("kafka.dead-letter-topic", topic + ".dead-letters.cdc")
            .setName(name)
            .build();
    env.fromSource(source, WatermarkStrategy.noWatermarks(), "Flink CDC")
        .uid("source")
        .map(Orders::mark)
        .sinkTo(sink)
        .uid("sink");
    env.execute();
  }

  /** Applies {@code pgstream_changed}, and keeps this job's topics apart from the other's. */
  private static Event mark(Event event) {
    Boolean changed =
        new ChangedFunction()
            .eval(StringData.fromBytes(event.value()), StringData.fromString("status"));
    return event.withHeader("changed", changed.toString()).withTopic(event.topic() + ".cdc");
  }
}
