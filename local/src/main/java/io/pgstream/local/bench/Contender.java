package io.pgstream.local.bench;

import io.pgstream.job.postgres.Database;

/** A product, in one configuration, that sends a backlog's tables to a topic. */
sealed interface Contender permits Pgstream, Debezium, FlinkCdc {
  String name();

  /** Runs before the backlog is written. */
  void prepare(Trial trial, Database database) throws Exception;

  Child start(Trial trial) throws Exception;
}
