package io.pgstream.job;

import io.pgstream.job.config.KafkaConfig;
import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.operators.EnvelopeFunction;
import io.pgstream.job.operators.Lanes;
import io.pgstream.job.operators.MatchFunction;
import io.pgstream.job.postgres.Run;
import io.pgstream.job.sink.EventSink;
import io.pgstream.job.source.Acknowledgement;
import io.pgstream.job.source.PostgresSource;
import io.pgstream.job.wire.Batch;
import io.pgstream.job.wire.Match;
import io.pgstream.job.wire.WireType;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.Event;
import io.pgstream.udfs.event.StreamSettings;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * The job.
 *
 * <pre>
 * tables, outbox, definitions ─ one slot ─► source ─► match ═ by key ═► envelope ─► Kafka sink
 * </pre>
 *
 * The uids name the state in users' checkpoints, so they never change.
 */
public final class Pipeline {
  private Pipeline() {}

  public static void build(
      StreamExecutionEnvironment env, KafkaConfig kafka, Run run, StreamSettings settings) {

    Lanes lanes = Lanes.of(env.getParallelism(), env.getMaxParallelism());
    events(
            env,
            new PostgresSource(run, Acknowledgement.AFTER_THE_SINK, settings),
            lanes,
            "pgstream")
        .sinkTo(EventSink.of(kafka, run))
        .name("Kafka")
        .uid("pgstream-sink");
  }

  /** All but the sink, which is what a table in Flink SQL reads. */
  public static DataStream<Event> events(
      StreamExecutionEnvironment env, PostgresSource source, Lanes lanes, String uid) {
    requireChains(env);
    DataStream<Batch<Change>> changes =
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "Postgres log", WireType.CHANGES)
            .uid(uid + "-source")
            .setParallelism(1);

    DataStream<Batch<Match>> matches =
        changes
            .process(new MatchFunction(source.settings(), lanes), WireType.MATCHES)
            .name("Match and route")
            .uid(uid + "-match")
            .setParallelism(1);

    return lanes
        .shuffle(matches)
        .process(new EnvelopeFunction(source.settings()), WireType.EVENTS)
        .name("Build envelopes")
        .uid(uid + "-envelope")
        .setParallelism(lanes.keys().size());
  }

  /**
   * The adaptive scheduler can give any two chains different parallelisms. Flink then deals records
   * out between them in turn, unless they go by key, and that loses their order.
   */
  private static void requireChains(StreamExecutionEnvironment env) {
    ReadableConfig settings = env.getConfiguration();
    boolean adaptive =
        settings.get(JobManagerOptions.SCHEDULER) == JobManagerOptions.SchedulerType.Adaptive
            || settings.getOptional(JobManagerOptions.SCHEDULER_MODE).isPresent();
    if (adaptive && !env.isChainingEnabled()) {
      throw new PgstreamException(
          "With the adaptive scheduler, events keep their order only in chained operators. Set pipeline.operator-chaining.enabled to true.");
    }
  }
}
