package io.pgstream.peers;

import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.cdc.connectors.base.options.StartupOptions;
import org.apache.flink.cdc.connectors.postgres.source.PostgresSourceBuilder.PostgresIncrementalSource;
import org.apache.flink.cdc.debezium.JsonDebeziumDeserializationSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Flink CDC's source and JSON, chained to a sink with pgstream's producer settings. */
public final class FlinkCdcJob {
  private FlinkCdcJob() {}

  public static void main(String[] args) throws Exception {
    Properties job = new Properties();
    try (Reader file = Files.newBufferedReader(Path.of(args[0]))) {
      job.load(file);
    }
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            Configuration.fromMap(
                Map.of(
                    "parallelism.default",
                    "1",
                    "pipeline.object-reuse",
                    "true",
                    "restart-strategy.type",
                    "none",
                    "execution.checkpointing.interval",
                    "500ms",
                    "execution.checkpointing.dir",
                    job.getProperty("checkpoints"),
                    "rest.bind-address",
                    "127.0.0.1",
                    "jobmanager.bind-host",
                    "127.0.0.1",
                    "taskmanager.bind-host",
                    "127.0.0.1")));
    env.fromSource(source(job), WatermarkStrategy.noWatermarks(), "Postgres").sinkTo(sink(job));
    env.execute();
  }

  private static PostgresIncrementalSource<String> source(Properties job) {
    Properties debezium = new Properties();
    debezium.putAll(
        Map.of(
            "publication.name",
            job.getProperty("slot"),
            "publication.autocreate.mode",
            "disabled",
            "max.batch.size",
            "8192",
            "max.queue.size",
            "32768",
            "poll.interval.ms",
            "5"));
    return PostgresIncrementalSource.<String>builder()
        .hostname("127.0.0.1")
        .port(Integer.parseInt(job.getProperty("port")))
        .username(job.getProperty("user"))
        .password(job.getProperty("password"))
        .database(job.getProperty("database"))
        .schemaList("public")
        .tableList("public\\..*")
        .slotName(job.getProperty("slot"))
        .decodingPluginName("pgoutput")
        .startupOptions(StartupOptions.committed())
        .debeziumProperties(debezium)
        .deserializer(new JsonDebeziumDeserializationSchema())
        .build();
  }

  private static KafkaSink<String> sink(Properties job) {
    return KafkaSink.<String>builder()
        .setBootstrapServers(job.getProperty("brokers"))
        .setRecordSerializer(
            KafkaRecordSerializationSchema.builder()
                .setTopic(job.getProperty("topic"))
                .setValueSerializationSchema(new SimpleStringSchema())
                .build())
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix(job.getProperty("topic"))
        .setProperty("transaction.timeout.ms", "900000")
        .setProperty("compression.type", "lz4")
        .setProperty("batch.size", "262144")
        .setProperty("linger.ms", "100")
        .build();
  }
}
