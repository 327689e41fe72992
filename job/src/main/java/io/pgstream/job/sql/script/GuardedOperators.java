package io.pgstream.job.sql.script;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.config.SqlScript;
import io.pgstream.job.sql.scan.RowsOperator;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.AbstractUdfStreamOperator;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.legacy.YieldingOperatorFactory;
import org.jspecify.annotations.Nullable;

/**
 * Guards each operator of a script that evaluates SQL. Names, uids and chains stay as they are, and
 * so does the state in checkpoints.
 */
@Internal
public final class GuardedOperators {
  private static final int LONGEST_DESCRIPTION = 200;

  private GuardedOperators() {}

  public static void guardAll(StreamGraph graph, SqlScript script) {
    for (StreamNode node : graph.getStreamNodes()) {
      StreamOperatorFactory<?> factory = node.getOperatorFactory();
      if (factory != null && !node.getInEdges().isEmpty() && evaluatesSql(factory)) {
        node.setOperatorFactory(
            new GuardedOperatorFactory<>(
                factory, new FailurePolicy(placeOf(node, graph, script), describe(node))));
      }
    }
  }

  private static boolean evaluatesSql(StreamOperatorFactory<?> factory) {
    if (factory instanceof SimpleOperatorFactory<?> simple) {
      Object operator = simple.getOperator();
      return operator instanceof RowsOperator
          || isFlinkSqls(
              operator instanceof AbstractUdfStreamOperator<?, ?> withFunction
                  ? withFunction.getUserFunction()
                  : operator);
    }
    // Flink plans a job by these two interfaces, which a guard would hide.
    return isFlinkSqls(factory)
        && !(factory instanceof YieldingOperatorFactory<?>)
        && !(factory instanceof CoordinatedOperatorFactory<?>);
  }

  private static boolean isFlinkSqls(@Nullable Object part) {
    return part != null && part.getClass().getName().startsWith("org.apache.flink.table.");
  }

  /** The file, and the lines of the INSERTs whose sinks the operator feeds. */
  private static String placeOf(StreamNode node, StreamGraph graph, SqlScript script) {
    Set<StreamNode> downstream = new HashSet<>();
    collect(node, graph, downstream);
    String lines =
        script.statements().stream()
            .filter(SqlScript.Statement::isInsert)
            .filter(insert -> downstream.stream().anyMatch(step -> writes(step, insert.target())))
            .map(insert -> String.valueOf(insert.line()))
            .collect(joining(" or "));
    return script.file() + (lines.isEmpty() ? "" : ":" + lines);
  }

  private static void collect(StreamNode node, StreamGraph graph, Set<StreamNode> found) {
    if (found.add(node)) {
      for (StreamEdge edge : node.getOutEdges()) {
        collect(graph.getTargetVertex(edge), graph, found);
      }
    }
  }

  /** By the names that {@code KafkaFactory} and the planner give to a sink. */
  private static boolean writes(StreamNode node, String table) {
    return node.getOperatorName()
        .matches("(Kafka |Sink: )?" + Pattern.quote(table) + "(\\[\\d+])?(: Writer)?");
  }

  /** Without the script's literals, which can come from the environment and be secret. */
  private static String describe(StreamNode node) {
    String text =
        Objects.requireNonNullElse(node.getOperatorDescription(), node.getOperatorName())
            .replaceFirst("^\\[\\d+]:", "")
            .replaceAll("'(?:[^']++|'')*+'", "'?'");
    return text.length() > LONGEST_DESCRIPTION
        ? text.substring(0, LONGEST_DESCRIPTION) + "..."
        : text;
  }
}
