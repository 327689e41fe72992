package io.pgstream.event;

import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/** A Kafka header. Do not change the array: events share it. */
@PublicEvolving
public record Header(String name, byte @Nullable [] value) {
  /** The header in which the sink sends an event's id. */
  public static final String ID = "pgstream-id";

  /** The header that has the id of the backfill which sent a row. */
  public static final String BACKFILL = "pgstream-backfill";
}
