package io.pgstream.local.bench;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.LocalPostgres;
import java.nio.file.Files;
import java.util.List;

/** Stock Flink CDC into an exactly-once KafkaSink. The job is in {@code local/peers/flink-cdc}. */
record FlinkCdc() implements Contender {
  @Override
  public String name() {
    return "Flink CDC";
  }

  @Override
  public void prepare(Heat heat, Database database) {
    heat.createSlot(database);
  }

  @Override
  public Child start(Heat heat) throws Exception {
    LocalPostgres postgres = heat.rig().postgres();
    Files.writeString(
        heat.folder().resolve("job.properties"),
        """
        port=%d
        user=%s
        password=%s
        database=%s
        slot=%s
        brokers=%s
        topic=%s
        checkpoints=%s
        """
            .formatted(
                postgres.port(),
                LocalPostgres.USER,
                postgres.password(),
                Heat.DATABASE,
                heat.name(),
                heat.rig().brokers(),
                heat.topic(),
                heat.folder().toUri()));
    return heat.launchJava("flink-cdc", List.of("io.pgstream.peers.FlinkCdcJob", "job.properties"));
  }
}
