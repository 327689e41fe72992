package io.pgstream.job;

import io.pgstream.job.config.Config;
import io.pgstream.job.operators.EnvelopeFunction;
import io.pgstream.job.operators.Lanes;
import io.pgstream.job.operators.MatchFunction;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.sink.EventSink;
import io.pgstream.job.source.PostgresSource;
import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.job.wire.WireType;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.Event;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * The job.
 *
 * <pre>
 * tables, outbox, definitions ─ one slot ─► source ─► match ═ by key ═► envelope ─► Kafka sink
 * </pre>
 */
public final class Pipeline {
  private Pipeline() {}

  /** The uids name the state in users' checkpoints, so they never change. */
  public static void build(StreamExecutionEnvironment env, Config config, Run run) {
    String topic = config.kafka().topic();
    Lanes lanes = Lanes.of(env.getParallelism(), env.getMaxParallelism());

    DataStream<Batch<Change>> changes =
        env.fromSource(
                new PostgresSource(run),
                WatermarkStrategy.noWatermarks(),
                "Postgres log",
                WireType.CHANGES)
            .uid("pgstream-source")
            .setParallelism(1);

    DataStream<Batch<Match>> matches =
        changes
            .process(new MatchFunction(topic, lanes), WireType.MATCHES)
            .name("Match and route")
            .uid("pgstream-match")
            .setParallelism(1);

    DataStream<Event> events =
        lanes
            .shuffle(matches)
            .process(new EnvelopeFunction(topic), WireType.EVENTS)
            .name("Build envelopes")
            .uid("pgstream-envelope");

    events.sinkTo(new EventSink(config.kafka(), run)).name("Kafka").uid("pgstream-sink");
  }
}
