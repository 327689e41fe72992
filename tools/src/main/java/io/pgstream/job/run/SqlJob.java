package io.pgstream.job.run;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.config.Config;
import io.pgstream.job.config.SqlScript;
import io.pgstream.job.sql.scan.ConfigCarrier;
import io.pgstream.job.sql.script.GuardedOperators;
import io.pgstream.job.sql.script.ScriptPlan;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamStatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** A Flink SQL script. All its INSERTs run as one job, so that they resume from one checkpoint. */
@Internal
public record SqlJob(SqlScript script, PrintWriter out) implements Job {
  @Override
  public String kind() {
    return "sql";
  }

  @Override
  public Map<String, String> settings() {
    return script.settings();
  }

  @Override
  public boolean installs() {
    return true;
  }

  @Override
  public void addTo(StreamExecutionEnvironment env, Config config) {
    ClassLoader classes =
        new ConfigCarrier(
            StockConnectors.addedTo(Thread.currentThread().getContextClassLoader()), config);
    StreamTableEnvironment tables =
        StreamTableEnvironment.create(
            env,
            EnvironmentSettings.newInstance().inStreamingMode().withClassLoader(classes).build());
    script.settings().forEach(tables.getConfig()::set);
    if (!config.kafka().topicPrefix().isEmpty() || config.kafka().allowedTopics() != null) {
      tables.loadModule("pgstream_topics", new StockKafkaSinks(config));
    }
    StreamStatementSet inserts = tables.createStatementSet();
    List<SqlScript.Statement> added = new ArrayList<>();
    for (SqlScript.Statement statement : script.statements()) {
      if (statement.isInsert()) {
        attempt(statement, () -> inserts.addInsertSql(statement.sql()));
        added.add(statement);
      } else {
        attempt(statement, () -> show(tables.executeSql(statement.sql())));
      }
    }
    if (added.isEmpty()) {
      throw new PgstreamException(
          script.file() + ": it has no INSERT, so there is nothing to run.");
    }
    try {
      inserts.attachAsDataStream();
    } catch (RuntimeException e) {
      // They are planned together, and Flink names the sink of the one at fault, if any.
      String message = String.valueOf(e.getMessage());
      throw script.failure(
          added.stream()
              .filter(insert -> message.contains("." + insert.target() + "'"))
              .findFirst()
              .orElse(added.get(0)),
          e);
    }
    ScriptPlan.complete(env);
  }

  @Override
  public StreamGraph graphOf(StreamExecutionEnvironment env) {
    StreamGraph graph = env.getStreamGraph();
    GuardedOperators.guardAll(graph, script);
    return graph;
  }

  private void show(TableResult result) {
    if (result.getResultKind() == ResultKind.SUCCESS_WITH_CONTENT) {
      result
          .collect()
          .forEachRemaining(
              row ->
                  out.println(
                      IntStream.range(0, row.getArity())
                          .mapToObj(i -> String.valueOf(row.getField(i)))
                          .collect(joining("\t"))));
    }
  }

  private void attempt(SqlScript.Statement statement, Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | StackOverflowError e) {
      throw script.failure(statement, e);
    }
  }
}
