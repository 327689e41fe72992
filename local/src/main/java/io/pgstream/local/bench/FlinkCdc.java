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
  public void prepare(Trial trial, Database database) {
    trial.createSlot(database);
  }

  @Override
  public Child start(Trial trial) throws Exception {
    LocalPostgres postgres = trial.rig().postgres();
    Files.writeString(
        trial.folder().resolve("job.properties"),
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
                Trial.DATABASE,
                trial.name(),
                trial.rig().brokers(),
                trial.topic(),
                trial.folder().toUri()));
    return trial.launchJava(
        "flink-cdc", List.of("io.pgstream.peers.FlinkCdcJob", "job.properties"));
  }
}
